// Package pane gives each agent a tmux pane, through a [Manager], and takes
// the person from one to another. What a pane draws is in package tui.
package pane

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/state"
	"earshot/internal/clock"
	"earshot/mesh"
	"earshot/tmuxctl"
)

const (
	checkEvery = time.Second // at most, however fast messages are sent

	// boardKey stands where a pane's key has an agent's name, which it cannot be.
	boardKey = "the board"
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
	// Linger is how long the pane of a departed agent stays open. Zero keeps it.
	Linger time.Duration
	// Variables are the settings that come from variables, and so not from the file that a pane reads too.
	Variables map[string]string
	// Mesh says who is online, who has departed, and in which terminal each runs.
	Mesh *mesh.Mesh
}

// A Manager keeps agents' panes open, without ever making its caller wait for tmux.
type Manager struct {
	settings Settings
	session  tmuxctl.Session
	log      zerolog.Logger
	wslPaths atomic.Pointer[Tmux] // nil until WSL has been asked

	mu      sync.Mutex
	pending []string
	worker  *worker // nil while idle
	failure error   // of the last check
}

// A worker is the goroutine that opens the pending panes.
type worker struct {
	skipRests context.CancelFunc
	stop      context.CancelFunc
	done      chan struct{}
}

// NewManager returns a Manager that has not touched tmux yet.
func NewManager(settings Settings, log zerolog.Logger) *Manager {
	session := tmuxctl.Session{
		Name:    settings.Session,
		Socket:  settings.Socket,
		Distro:  settings.Distro,
		Hint:    "Tab board · Ctrl-T terminal",
		NoStart: Inside(),
	}
	return &Manager{settings: settings, session: session, log: log}
}

// Show sees to it in the background that these agents have panes. Scripts get none, since each prints its own answer.
func (m *Manager) Show(names ...string) {
	if m.settings.Off {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		if name != mesh.Script && !slices.Contains(m.pending, name) {
			m.pending = append(m.pending, name)
		}
	}
	if m.worker == nil && len(m.pending) > 0 {
		working, stop := context.WithCancel(context.Background())
		resting, skipRests := context.WithCancel(working)
		m.worker = &worker{skipRests: skipRests, stop: stop, done: make(chan struct{})}
		go m.work(working, resting)
	}
}

// Send sends a message and gives both its ends a pane. The person
// gets a pane only when written to, and names that are already on show get none.
// Nor does a broadcast bring back the pane of an agent that has departed.
func (m *Manager) Send(sender *mesh.Session, draft mesh.Draft, onShow ...string) (mesh.Receipt, error) {
	receipt, err := sender.Send(draft)
	if err != nil {
		return mesh.Receipt{}, err
	}
	names := receipt.Stored()
	if mesh.IsBroadcast(draft.To) {
		names = slices.DeleteFunc(names, m.Closes)
	}
	if from := sender.Name(); from != mesh.Human {
		names = append([]string{from}, names...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(onShow, name) })
	m.Show(names...)
	return receipt, nil
}

// Closes reports whether a name's pane closes by itself, since its agent has departed.
func (m *Manager) Closes(name string) bool {
	return m.settings.Linger > 0 && m.settings.Mesh.View().Departed(name)
}

// work checks the pending panes, with a rest after each batch, until there are none.
func (m *Manager) work(working, resting context.Context) {
	for {
		names := m.nextBatch()
		if names == nil {
			return
		}
		ctx, cancel := context.WithTimeout(working, tmuxctl.CheckLimit)
		err := m.Ensure(ctx, names)
		cancel()
		m.record(err)
		clock.Sleep(resting, checkEvery)
	}
}

// record keeps a check's result for Health, and logs the first failure of a series.
func (m *Manager) record(err error) {
	m.mu.Lock()
	isFirst := err != nil && m.failure == nil
	m.failure = err
	m.mu.Unlock()
	// Doing without tmux is a choice.
	if isFirst && !IsAbsent(err) {
		m.log.Warn().Err(err).Msg("cannot show panes; messages are not affected")
	}
}

// nextBatch takes the pending names. If there are none, it retires the worker.
func (m *Manager) nextBatch() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := m.pending
	m.pending = nil
	if names == nil {
		m.worker.stop()
		close(m.worker.done)
		m.worker = nil
	}
	return names
}

// Ensure opens the panes of these agents, of those online, and of those that a container asked for, and the board.
func (m *Manager) Ensure(ctx context.Context, names []string) error {
	if m.settings.OnHost {
		return m.want(names)
	}
	tmux, err := m.paths(ctx)
	if err != nil {
		return err
	}
	// Every check restores those online, so that one message brings back a whole killed session.
	names = slices.Concat(names, m.takeWanted(), m.settings.Mesh.View().Engaged())
	var panes []tmuxctl.Pane
	for i, name := range names {
		if slices.Index(names, name) == i {
			panes = append(panes, m.pane(tmux, name))
		}
	}
	if tmux.Earshot != "" { // WSL may have only the watch script
		panes = append(panes, m.board(tmux))
	}
	return m.session.Ensure(ctx, panes...)
}

// pane describes an agent's pane.
func (m *Manager) pane(tmux *Tmux, name string) tmuxctl.Pane {
	pane := m.program(tmux, name, "watch", name)
	if tmux.script != "" {
		pane.Command = []string{tmux.script, name, tmux.dir + "/logs/" + name + ".jsonl"}
	}
	return pane
}

// board describes the pane that runs `earshot board`, which also feeds the status line and rings the terminal's bell.
func (m *Manager) board(tmux *Tmux) tmuxctl.Pane {
	pane := m.program(tmux, "board", "board")
	pane.Key = tmux.key(boardKey)
	pane.Overview = true
	return pane
}

// program describes a pane that runs earshot. It is told where it is, and takes its other settings from the file.
func (m *Manager) program(tmux *Tmux, title string, args ...string) tmuxctl.Pane {
	settings := m.settings
	pane := tmuxctl.Pane{
		Key:     tmux.key(title),
		Title:   title,
		Command: append([]string{tmux.Earshot}, args...),
		Env: []string{
			insideVariable + "=1",
			"EARSHOT_DIR=" + tmux.dir,
			"EARSHOT_TMUX_SESSION=" + settings.Session,
		},
	}
	pane.Env = append(pane.Env, m.variables(tmux)...)
	if settings.Socket != "" {
		pane.Env = append(pane.Env, "EARSHOT_TMUX_SOCKET="+settings.Socket)
	}
	if os.Getenv("NO_COLOR") != "" {
		pane.Env = append(pane.Env, "NO_COLOR=1")
	} else {
		pane.Colour = render.ColourOf(title)
	}
	return pane
}

// variables returns, as KEY=VALUE, the settings that a pane cannot find in the file.
// An empty one hides what the pane would inherit from the tmux server, which may be long out of date.
func (m *Manager) variables(tmux *Tmux) []string {
	if tmuxctl.InWSL { // whose home folder is another
		return []string{
			state.PaneLinger.Variable() + "=" + m.settings.Linger.String(),
			state.Poll.Variable() + "=" + m.settings.Poll.String(),
			state.WatchScript.Variable() + "=" + tmux.script,
		}
	}
	var pairs []string
	for _, key := range []*state.Key{state.Notify, state.PageURL, state.Tmux, state.PaneLinger, state.Poll, state.WatchScript} {
		pairs = append(pairs, key.Variable()+"="+m.settings.Variables[key.Variable()])
	}
	return pairs
}

// Flush waits for what Show began. When ctx ends it abandons that, and leaves no hung tmux client behind.
func (m *Manager) Flush(ctx context.Context) {
	m.mu.Lock()
	w := m.worker
	m.mu.Unlock()
	if w == nil {
		return
	}
	if ctx.Err() == nil {
		w.skipRests()
	}
	select {
	case <-w.done:
	case <-ctx.Done():
		w.stop()
		<-w.done
	}
}

// Remove closes an agent's pane, if it has one.
func (m *Manager) Remove(ctx context.Context, name string) error {
	_ = m.wantedFile(name).Remove() // there seldom is one
	if m.unavailable() != nil {
		return nil
	}
	err := m.Use(ctx, func(ctx context.Context, tmux *Tmux) error { return tmux.Remove(ctx, tmux.key(name)) })
	if IsAbsent(err) {
		return nil
	}
	return err
}
