// Package pane is what the person sees: a [Manager] gives each agent a tmux pane,
// and a [View] is the program that runs in it.
package pane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"earshot/cmd/internal/clock"
	"earshot/mesh"
	"earshot/tmuxctl"
)

const (
	checkEvery = time.Second      // at most, however fast messages are sent
	checkLimit = 20 * time.Second // after which tmux counts as hung

	// ownPaneVariable tells a View that the terminal and its scrollback are its alone.
	ownPaneVariable = "EARSHOT_PANE"
)

// Settings say where panes are shown and what runs in them. Paths must be
// absolute, since panes start in another folder than this process.
type Settings struct {
	Dir         string // the mesh's folder
	Session     string
	Socket      string // empty for the default tmux server
	WatchScript string // replaces `earshot watch`
	Distro      string // of WSL, on Windows; empty for the default
	Off         bool
	OnHost      bool // panes are left to the host of this container
	Poll        time.Duration
	// Online, if set, lists the agents whose panes are restored by every check,
	// so that one message brings back a whole killed session.
	Online func() []string
}

// A Manager keeps agents' panes open, without ever making its caller wait for tmux.
type Manager struct {
	settings Settings
	session  tmuxctl.Session
	log      zerolog.Logger
	wsl      atomic.Pointer[site]

	mu      sync.Mutex
	pending []string
	worker  *worker // nil while idle
	failure error   // of the last check
}

type worker struct {
	hurry, stop context.CancelFunc
	done        chan struct{}
}

// NewManager returns a Manager that has not touched tmux yet.
func NewManager(settings Settings, log zerolog.Logger) *Manager {
	session := tmuxctl.Session{Name: settings.Session, Socket: settings.Socket, Distro: settings.Distro, Hint: "click a pane and type to write to its agent"}
	return &Manager{settings: settings, session: session, log: log}
}

// Show sees to it in the background that these agents have panes.
func (k *Manager) Show(names ...string) {
	if k.settings.Off {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range names {
		if !slices.Contains(k.pending, name) {
			k.pending = append(k.pending, name)
		}
	}
	if k.worker == nil && len(k.pending) > 0 {
		working, stop := context.WithCancel(context.Background())
		resting, hurry := context.WithCancel(working)
		k.worker = &worker{hurry, stop, make(chan struct{})}
		go k.work(working, resting)
	}
}

// Send sends a message and gives both its ends a pane. The person and scripts
// get a pane only when written to, and names that are already on show get none.
func (k *Manager) Send(sender *mesh.Session, draft mesh.Draft, onShow ...string) (mesh.Receipt, error) {
	receipt, err := sender.Send(draft)
	if err != nil {
		return mesh.Receipt{}, err
	}
	names := receipt.Stored()
	if from := sender.Name(); from != mesh.Human && from != mesh.Script {
		names = append([]string{from}, names...)
	}
	k.Show(slices.DeleteFunc(names, func(name string) bool { return slices.Contains(onShow, name) })...)
	return receipt, nil
}

// work checks the pending panes, with a rest after each batch, until there are none.
func (k *Manager) work(working, resting context.Context) {
	for names := k.nextBatch(); names != nil; names = k.nextBatch() {
		ctx, cancel := context.WithTimeout(working, checkLimit)
		err := k.ensure(ctx, names)
		cancel()
		k.mu.Lock()
		news := err != nil && k.failure == nil
		k.failure = err
		k.mu.Unlock()
		if news && !isAbsent(err) { // doing without tmux is a choice
			k.log.Warn().Err(err).Msg("cannot show panes; messages are not affected")
		}
		clock.Sleep(resting, checkEvery)
	}
}

// nextBatch takes the pending names. If there are none, it retires the worker.
func (k *Manager) nextBatch() (names []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if names, k.pending = k.pending, nil; names == nil {
		k.worker.stop()
		close(k.worker.done)
		k.worker = nil
	}
	return names
}

func (k *Manager) ensure(ctx context.Context, names []string) error {
	if k.settings.OnHost {
		return k.want(names)
	}
	site, err := k.site(ctx)
	if err != nil {
		return err
	}
	if names = append(names, k.takeWanted()...); k.settings.Online != nil {
		names = append(names, k.settings.Online()...)
	}
	var panes []tmuxctl.Pane
	for i, name := range names {
		if slices.Index(names, name) == i {
			panes = append(panes, k.pane(site, name))
		}
	}
	return k.session.Ensure(ctx, panes...)
}

// Flush waits for what Show began. When ctx ends it abandons that, and leaves no hung tmux client behind.
func (k *Manager) Flush(ctx context.Context) {
	k.mu.Lock()
	w := k.worker
	k.mu.Unlock()
	if w != nil {
		w.hurry()
		defer context.AfterFunc(ctx, w.stop)()
		<-w.done
	}
}

// Remove closes an agent's pane, if it has one.
func (k *Manager) Remove(ctx context.Context, name string) error {
	_ = os.Remove(filepath.Join(k.wantedDir(), name+wantedSuffix))
	if k.unavailable() != nil {
		return nil
	}
	site, err := k.site(ctx)
	if err == nil {
		err = k.session.Remove(ctx, site.key(name))
	}
	if isAbsent(err) {
		return nil
	}
	return err
}
