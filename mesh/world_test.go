package mesh

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A world is a real folder in which nothing moves by itself: it has no goroutine and no clock but its own.
// The scenarios and the simulation play in it.
type world struct {
	*testing.T
	dir string
	// steady is the time since the start, and slept what the wall clock has gained on it.
	steady, slept time.Duration
	wakesPerHour  int
	isDiskFull    bool
	// folder is for looking, and is no part of the play.
	folder    *Mesh
	processes []*process
	// slow has the effects that have been asked for, and have not yet been carried out.
	slow []func()

	// keepers has the processes that keep the watch, or are about to try. isLibrary says that none is ever started.
	keepers   []*process
	isLibrary bool

	onNotice func(asker string, notice Message)
	onAlert  func(Alert)
	onDebug  func(name, text string)
}

var dawn = time.Date(2030, 1, 1, 0, 0, 0, 0, time.Local)

func newWorld(t *testing.T) *world {
	w := &world{T: t, dir: t.TempDir()}
	w.folder = w.start().Mesh
	return w
}

func (w *world) now() time.Time { return dawn.Add(w.steady + w.slept) }

// A process is one earshot process. It has at most one session.
type process struct {
	*Mesh
	world   *world
	session *Session
	owner   *owner
	former  []*owner
	// watcher is set once a keeper has the watch, and lookAt is when it looks next.
	watcher *watcher
	lookAt  time.Duration
	// startedAt is when it took the watch.
	startedAt time.Duration
	isDead    bool
	// beforeWrite, if set, may fail a write or kill the process.
	beforeWrite func() error
}

var (
	errKilled   = errors.New("the process is dead")
	errDiskFull = errors.New("the disk is full")
)

func (w *world) start() *process {
	p := &process{world: w}
	m, err := Open(w.dir, Options{
		Now:          w.now,
		WakesPerHour: func() int { return w.wakesPerHour },
		OnDebug:      p.debug,
		OnAlert: func(alert Alert) {
			if w.onAlert != nil && !p.isDead {
				w.onAlert(alert)
			}
		},
	})
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(m.Close)
	if !w.isLibrary {
		m.options.Watch = &WatchStarter{Start: p.startKeeper, Rank: func(int) int { return 0 }}
	}
	m.changes = nil
	m.steady = func() time.Duration { return w.steady }
	m.keepTicking = func(o *owner) {
		if p.owner != nil {
			p.former = append(p.former, p.owner)
		}
		p.owner = o
	}
	m.meanwhile = func(slow func()) {
		w.slow = append(w.slow, func() {
			if !p.isDead {
				slow()
			}
		})
	}
	m.mail.BeforeWrite = p.mayWrite
	m.profiles.BeforeWrite = p.mayWrite
	p.Mesh = m
	return p
}

// startSession starts a server, which has no name yet.
func (w *world) startSession(identity Identity) *process {
	p := w.start()
	p.session = p.NewSession(identity)
	w.processes = append(w.processes, p)
	return p
}

// startCommand starts a process that speaks under a name, and remembers nothing.
func (w *world) startCommand(name string) *process {
	p := w.start()
	var err error
	p.session, err = p.Guest(name)
	if err != nil {
		w.Fatal(err)
	}
	return p
}

func (p *process) mayWrite() error {
	if p.beforeWrite != nil && !p.isDead {
		if err := p.beforeWrite(); err != nil {
			return err
		}
	}
	if p.isDead {
		return errKilled
	}
	if p.world.isDiskFull {
		return errDiskFull
	}
	return nil
}

// kill lets the call that is under way run on, but nothing that it writes gets out.
func (p *process) kill() {
	p.isDead = true
	if p.watcher != nil {
		_, _ = p.world.folder.profiles.UpdateWatch(func(record *presence.Watch) {
			if record.Keeper != nil && record.Keeper.Token == p.watcher.keeper.Token {
				record.Keeper.Started = "a process that has died"
			}
		})
		return
	}
	names, _ := p.world.folder.profiles.Names()
	for _, name := range names {
		// All processes here have the test's pid, so their death has to be written down.
		if owner := p.world.folder.profiles.Profile(name).Owner; owner != nil && p.hadToken(owner.Token) {
			_ = p.world.folder.profiles.Update(name, func(profile *presence.Profile) error {
				profile.Owner.Started = "a process that has died"
				return nil
			})
		}
	}
}

// hadToken also knows the token of a name that the process is just taking.
func (p *process) hadToken(token string) bool {
	return !slices.ContainsFunc(p.world.processes, func(other *process) bool {
		return other != p && !other.isDead && other.owner != nil && other.owner.token == token
	})
}

func (p *process) quit() {
	p.session.Close()
	p.kill()
}

func (p *process) debug(name, text string) {
	w := p.world
	if w.onDebug != nil {
		w.onDebug(name, text)
	}
	if strings.HasPrefix(text, "notice ") {
		records := w.records(name)
		w.onNotice(name, records[len(records)-1].Message)
	}
}

// records reads all the messages in a log.
func (w *world) records(name string) []mailbox.Record {
	log, err := w.folder.mail.Open(name)
	if err != nil {
		w.Fatal(err)
	}
	defer log.Close()
	return slices.Collect(mailbox.Parsed(log.Forward(0, log.Size(), nil), mailbox.ParseRecord))
}

// instant lets a moment pass, so that no two steps have the same time.
func (w *world) instant() { w.steady += time.Millisecond }

// finishSlow carries out the slow effects, and those that follow from them.
func (w *world) finishSlow() {
	for len(w.slow) > 0 {
		w.runSlow(0)
	}
}

func (w *world) runSlow(i int) {
	slow := w.slow[i]
	w.slow = slices.Delete(w.slow, i, i+1)
	w.instant()
	slow()
}

// nextSecond moves the clocks to the next whole second, and returns the processes that are to tick.
func (w *world) nextSecond() []*process {
	w.steady = w.steady.Truncate(time.Second) + time.Second
	w.processes = slices.DeleteFunc(w.processes, func(p *process) bool { return p.isDead })
	w.keepers = slices.DeleteFunc(w.keepers, func(p *process) bool { return p.isDead })
	return slices.Concat(w.processes, w.keepers)
}

// reboot ends every process, and leaves no proof that any has ended.
func (w *world) reboot() {
	for _, p := range slices.Concat(w.processes, w.keepers) {
		p.isDead = true
	}
	const formerBoot = "a former boot"
	profiles := w.folder.profiles
	names, _ := profiles.Names()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !profiles.Profile(name).HasOwner() }) {
		_ = profiles.Update(name, func(p *presence.Profile) error {
			p.Owner.Scope = formerBoot
			return nil
		})
	}
	_, _ = profiles.UpdateWatch(func(record *presence.Watch) {
		if record.Keeper != nil {
			record.Keeper.Scope = formerBoot
		}
	})
}

func (p *process) startKeeper() {
	if !p.isDead {
		p.world.keepers = append(p.world.keepers, p.world.start())
	}
}

// keepWatch is [Mesh.KeepWatch], one look at a time.
func (p *process) keepWatch() {
	w := p.world
	if p.isDead || w.steady < p.lookAt {
		return
	}
	w.instant()
	if p.watcher == nil {
		p.watcher, _ = p.takeWatch(nil)
		p.startedAt = w.steady
	}
	var next time.Duration
	if p.watcher != nil {
		next = p.watcher.look()
	}
	p.isDead = p.isDead || next == 0
	// All steps are taken just after a whole second.
	p.lookAt = w.steady + next - 100*time.Millisecond
}

func (p *process) tick() {
	if p.session == nil {
		p.keepWatch()
		return
	}
	if p.world.steady%(5*time.Second) < time.Second && !p.isDead {
		defer p.TendWatch()
	}
	p.former = slices.DeleteFunc(p.former, func(o *owner) bool { return !o.retryRelease() })
	if !p.isDead && p.owner != nil && p.owner.ctx.Err() == nil {
		p.world.instant()
		p.owner.tick()
	}
}
