// Package mesh holds earshot's rules: names, presence, sending, reading,
// change pings, and when to ring a bell.
//
// [Open] a folder, get a [Session] from [Mesh.NewSession] or [Mesh.Guest], then
// [Session.Send] and [Session.Fetch]. Fetching consumes nothing by itself: call
// [Batch.Done] once the mail has really been handed over. To watch without
// consuming, use [Mesh.View].
//
// Most programs can ignore [Route], which wakes an agent's CLI, and [Mesh.OpenLink], which carries mail between machines.
//
// Any number of processes may use one folder, and none of them is special. The
// package knows nothing of MCP, tmux or HTTP.
package mesh

import (
	"context"
	"path/filepath"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
	"earshot/mesh/replica"
	"earshot/mesh/view"
	"earshot/watch"
)

// The plain types that most callers need. Package mail describes them.
type (
	Message  = mail.Message
	Ping     = mail.Ping
	Project  = mail.Project
	Identity = mail.Identity
	Terminal = mail.Terminal
)

const (
	// MaxText is the most text, in bytes, that one message holds.
	MaxText = mailbox.MaxText
	// MaxCount is where counts of unread mail and pings may stop.
	MaxCount = mailbox.MaxCount
)

var (
	// ErrRefused matches every error that is about the request and not about
	// the folder. Nothing was changed.
	ErrRefused = fault.ErrRefused
	// ErrHeld matches the refusal to use a name that a live session owns.
	ErrHeld = fault.ErrHeld
)

// Options adjust a Mesh. The zero value is valid.
type Options struct {
	// WakesPerHour returns the limit on the bells of each of this Mesh's sessions, or 0 for none. It must not use the Mesh.
	WakesPerHour func() int
	// Version names this build in the profiles of its sessions, for [Mesh.OnOtherVersions].
	Version string
	// Now replaces the wall clock, which stamps messages and heartbeats.
	Now func() time.Time
	// OnError is told of failures that no call returns, because the work goes on
	// without that step: a missed heartbeat, a sent copy or an index that was not
	// written. It may be called from any goroutine, and must not use the Mesh.
	OnError func(error)
	// OnAlert is told when the person should be called. It may be called from any goroutine, and must block no longer than [Mesh.QueueAlert] does.
	OnAlert func(Alert)
	// BeforeAlert is told of an alert whose cause is about to be stored, which may yet fail. It is for [Mesh.ExpectAlert].
	BeforeAlert func(Alert)
	// Watch has all open requests watched by a process of their own. Without it each asker's session writes the
	// notices about its own, while it runs or fetches, and only another program's keeper raises a stall.
	Watch *WatchStarter
	// Private keeps sessions' ids, terminals and names, and kept conversations. Without it none of those is remembered.
	Private Records
	// OnDebug is told why an agent's bell rang or did not, and why it got a notice. It must not use the Mesh.
	OnDebug func(name, text string)
}

// A Mesh is one process's handle on a folder. It is safe for concurrent use.
//
// Its locks are taken in the order that docs/architecture.md gives.
type Mesh struct {
	dir      string
	options  Options
	logs     *logs.Folder
	mail     *mailbox.Store
	profiles *presence.Store
	private  Records
	changes  *watch.Notifier
	ids      ident.IDSource
	now      func() time.Time
	report   fault.Reporter

	lastStart lastStart

	// open ends with Close.
	open  context.Context
	close context.CancelFunc

	// These are all that moves by itself. A simulation replaces them, to take one step at a time.
	steady      func() time.Duration
	meanwhile   func(slow func())
	keepTicking func(*owner)
}

// Open returns the mesh in dir, which is created on the first write. Close it when done.
func Open(dir string, options Options) (*Mesh, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.WakesPerHour == nil {
		options.WakesPerHour = func() int { return 0 }
	}
	if options.Private == nil {
		options.Private = noRecords{}
	}
	if options.OnAlert == nil {
		options.OnAlert = func(Alert) {}
	}
	if options.BeforeAlert == nil {
		options.BeforeAlert = func(Alert) {}
	}
	if options.OnDebug == nil {
		options.OnDebug = func(string, string) {}
	}
	opened := time.Now()
	open, cancel := context.WithCancel(context.Background())
	now := func() time.Time { return options.Now().UTC() }
	folder := logs.NewFolderIn(confined.Root(dir).Join("logs"))
	return &Mesh{
		dir:         dir,
		options:     options,
		logs:        folder,
		mail:        mailbox.NewStore(dir, folder, now, options.OnError),
		private:     options.Private,
		profiles:    presence.NewStore(dir, folder, now),
		changes:     new(watch.Notifier),
		now:         now,
		report:      options.OnError,
		open:        open,
		close:       cancel,
		steady:      func() time.Duration { return time.Since(opened) },
		meanwhile:   func(slow func()) { go slow() },
		keepTicking: func(o *owner) { go o.run() },
	}, nil
}

// Close releases what the Mesh holds. Close its sessions first.
func (m *Mesh) Close() {
	m.close()
	m.changes.Close()
	m.logs.Close()
}

// Dir returns the absolute path of the folder.
func (m *Mesh) Dir() string { return m.dir }

// LogPath returns the file that holds the mail of a name, which must come from [ParseName].
func (m *Mesh) LogPath(name string) string { return m.mail.Path(name) }

// View returns the folder for looking at, which consumes nothing.
func (m *Mesh) View() view.Folder {
	known := func(written string) (string, error) { return m.Known(Project{}, written) }
	return view.Folder{Mail: m.mail, Profiles: m.profiles, Changes: m.changes, Now: m.now, Report: m.report, Known: known}
}

// Follow returns the last messages of one log, and then what is appended to it, as [view.Folder.Follow] does.
func (m *Mesh) Follow(ctx context.Context, name string, recent int, poll time.Duration) (past []view.Event, live <-chan view.Event, err error) {
	return m.View().Follow(ctx, name, recent, poll)
}

// OpenLink begins the folder's only link. An empty name means the one last used,
// and at first the host's name and "default". Run the link's Hold, and carry
// nothing before its Take has returned.
func (m *Mesh) OpenLink(machine, meshName string) (*replica.Link, error) {
	return m.replica().OpenLink(machine, meshName)
}

// LinkStatus returns nil for a folder that has never had a link.
func (m *Mesh) LinkStatus() *replica.LinkStatus { return m.replica().Status() }

func (m *Mesh) replica() replica.Folder {
	return replica.Folder{Dir: m.dir, Mail: m.mail, Profiles: m.profiles, Changes: m.changes, Now: m.now, Report: m.report, BeforeMail: m.beforeMail, OnMail: m.afterMail, OnChange: m.stirWatch}
}

func (m *Mesh) clock() agent.Time { return agent.Time{Wall: m.now(), Steady: m.steady()} }

// stamp returns the id and time of a new message or ping.
func (m *Mesh) stamp() (string, time.Time) {
	now := m.now()
	return m.ids.Next(now), now.Truncate(time.Millisecond)
}
