package codex

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/setup"
	"earshot/internal/clock"
	"earshot/mesh"
)

// Codex's daemon keeps a thread, and its server, for a minute after its terminal has left
// it, and for as long as it works. It does not say who shows a thread. This file infers that.

// A terminalPort is the loopback port on which a terminal serves its own tools to the threads that it has loaded.
type terminalPort string

func (t terminalPort) isClosed() bool {
	return host.NobodyListens(host.Knock("tcp", net.JoinHostPort("127.0.0.1", string(t))))
}

func (t terminalPort) pane() mesh.Terminal {
	port, _ := strconv.Atoi(string(t)) // nobody listens on 0
	return host.TerminalOf(process.ListenerOn(port))
}

// A threadScreen follows whether a terminal shows one thread.
type threadScreen struct {
	thread   string
	terminal terminalPort
	pane     mesh.Terminal
	// noteSubagentDialog is the client's.
	noteSubagentDialog func(id string, isOpen bool)

	mu      sync.Mutex
	working bool
	// hasRunQueue says that a turn has begun since the thread was loaded, and since earshot last interrupted it.
	hasRunQueue bool
	// tasks are the commands that ran when the last turn ended.
	tasks []command
	// successor is the thread that the terminal has turned to.
	successor string
	// setAside says that it did so during the running turn. Only its Command Center can, which goes on listing that turn.
	setAside bool
	// hasGuest says that a further client has opened the thread. Nothing tells when that one leaves.
	hasGuest bool
	// doubtedAt is when some terminal, perhaps this one, turned to a thread that was already loaded. A turn's end renews it.
	doubtedAt time.Time
}

// screens keeps the results of [screenOf], so that a thread is followed once.
var screens = struct {
	sync.Mutex
	of map[string]*threadScreen
}{of: map[string]*threadScreen{}}

// screenOf returns nil if the thread ends with its terminal, or if its terminal is not known.
func screenOf(client host.Client, thread string) *threadScreen {
	ctx := client.Open
	if !underDaemon() {
		return nil
	}
	screens.Lock()
	defer screens.Unlock()
	if screen, found := screens.of[thread]; found {
		return screen
	}
	terminal, err := ownDaemon.terminal(ctx, thread)
	if err != nil {
		return nil // until the next call
	}
	var screen *threadScreen
	if terminal != "" {
		screen = &threadScreen{thread: thread, terminal: terminal, pane: terminal.pane(), noteSubagentDialog: client.NoteSubagentDialog}
		rememberDir()
		go screen.follow(ctx)
	}
	screens.of[thread] = screen
	return screen
}

// addTo gives a host what it needs to work only while it is shown.
func (s *threadScreen) addTo(h *host.Host) {
	h.Process = cli.ShortID(host.ParentID() + string(s.terminal))
	h.Terminal = s.pane
	h.IsShown = s.isShown
	h.EndTurn = s.endTurn
	h.Interrupt = s.interrupt
	h.MayBeLeftRunning = s.mayBeLeftRunning
	h.NameSuccessor = s.nameSuccessor
	h.Route.Check = s.check
	ring := h.Route.Ring
	h.Route.Ring = func(ctx context.Context, bell string) error {
		if s.successorThread() != "" || s.terminal.isClosed() {
			return host.NeedsPerson("no terminal is known to show this session; the bell rings once it is opened again")
		}
		if err := ring(ctx, bell); err != nil {
			return err
		}
		s.startFirstBell(ctx)
		return nil
	}
}

func (s *threadScreen) check(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isInDoubt() {
		return host.NeedsPerson("a terminal of Codex has turned to another session, and Codex does not say which; if this one is still on screen, the bell rings after its next prompt or in about a minute")
	}
	return nil
}

// isInDoubt holds until the daemon would have unloaded the thread, had its terminal left it. It needs s.mu to be held.
func (s *threadScreen) isInDoubt() bool {
	return !s.doubtedAt.IsZero() && (s.working || time.Since(s.doubtedAt) < unloadsWithin())
}

// startFirstBell is for a queue that an interruption has left held: earshot's own, or one before the thread was resumed.
func (s *threadScreen) startFirstBell(ctx context.Context) {
	s.mu.Lock()
	hasRunQueue := s.hasRunQueue
	s.mu.Unlock()
	if !hasRunQueue {
		_ = ownDaemon.callOnBells(ctx, "thread/queue/start", s.thread) // the bell is queued all the same
	}
}

func (s *threadScreen) isShown() bool {
	isClosed := s.terminal.isClosed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working && s.hasGuest {
		return true
	}
	return !isClosed && (s.successor == "" || s.setAside)
}

func (s *threadScreen) successorThread() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.successor
}

// endTurn leaves a thread's commands alone while its terminal lives, which may turn back to it.
func (s *threadScreen) endTurn(ctx context.Context) error {
	return withDaemon(ctx, configDir(), func(daemon *daemonClient) error {
		if !s.terminal.isClosed() {
			return daemon.dropBells(ctx, s.thread)
		}
		return daemon.endWork(ctx, s.thread)
	})
}

// mayBeLeftRunning allows for "Run in background", which the daemon cannot tell from a terminal that was killed.
func (s *threadScreen) mayBeLeftRunning() bool { return s.terminal.isClosed() && !wasToldToQuit() }

// wasToldToQuit goes by Codex's list of the slash commands that were used last.
func wasToldToQuit() bool {
	const justNow = 10 * time.Second
	file := filepath.Join(configDir(), "slash_command_usage.json")
	info, err := os.Stat(file)
	if err != nil || time.Since(info.ModTime()) > justNow {
		return false
	}
	used := cli.SettingIn[[]string](file)
	return len(used) > 0 && slices.Contains([]string{"quit", "exit"}, used[len(used)-1])
}

// nameSuccessor has the daemon start the successor's server and tell it its thread, as no hook does before a prompt.
func (s *threadScreen) nameSuccessor(ctx context.Context) error {
	successor := s.successorThread()
	entry, err := setup.EntryOf(serverStep())
	if successor == "" || entry == nil || s.terminal.isClosed() {
		return err
	}
	event := host.Event{Name: host.ShownEvent, Session: successor}
	return ownDaemon.call(ctx, "mcpServer/tool/call", threadParams{Thread: successor, Server: entry.Name, Tool: host.HookTool, Arguments: &event}, nil)
}

// follow takes in what the daemon tells all its clients. It lasts as long as this server.
func (s *threadScreen) follow(ctx context.Context) {
	for ; ctx.Err() == nil; clock.Sleep(ctx, time.Second) {
		_ = withDaemon(ctx, configDir(), func(daemon *daemonClient) error { return s.listen(ctx, daemon) }) // and again
	}
}

func (s *threadScreen) listen(ctx context.Context, daemon *daemonClient) error {
	threads, err := daemon.loadedThreads(ctx)
	if err != nil {
		return err
	}
	isLoaded := map[string]bool{}
	for _, thread := range threads {
		isLoaded[thread.ID] = true
		s.noteOthersStatus(ctx, thread.ID, thread.Status)
	}
	own, err := daemon.thread(ctx, s.thread) // last, since a call drops notifications
	if err != nil {
		return err
	}
	s.noteStatus(ctx, own.Status)
	visits := seenVisits{}
	for {
		message, err := daemon.next(ctx)
		if err != nil {
			return err
		}
		var news notification
		_ = json.Unmarshal(message.Params, &news) // other methods have other fields
		isOwn := news.ThreadID == s.thread
		switch {
		case message.Method == "turn/started": // the daemon subscribes every client to a new subagent, which keeps that loaded
			err = daemon.send(ctx, "thread/unsubscribe", threadParams{Thread: news.ThreadID})
		case message.Method == "thread/status/changed" && isOwn:
			s.noteStatus(ctx, news.Status)
		case message.Method == "thread/status/changed":
			s.noteOthersStatus(ctx, news.ThreadID, news.Status)
			if news.Status.Type == "notLoaded" {
				delete(isLoaded, news.ThreadID)
			}
		case message.Method == "thread/readState/changed" && isOwn && news.ReadState.FirstUnread == nil:
			s.noteReturn()
		case message.Method == "thread/started":
			s.noteOtherOpened(ctx, news.Thread.ID, false)
			isLoaded[news.Thread.ID] = true
		case news.isOpening(message.Method) && visits.explain(news.ThreadID):
		case news.isOpening(message.Method) && isOwn:
			s.noteOpened()
		case news.isOpening(message.Method):
			s.noteOtherOpened(ctx, news.ThreadID, isLoaded[news.ThreadID])
			isLoaded[news.ThreadID] = true
		}
		if err != nil {
			return err
		}
	}
}

// notification has the fields of the notifications that a threadScreen follows.
type notification struct {
	ThreadID, TurnID string
	Thread           threadInfo
	Status           threadStatus
	Goal             struct{ UpdatedAt int64 }
	ReadState        struct{ FirstUnread *struct{} }
}

// isOpening tells that a client has opened an existing thread. The daemon then repeats that thread's goal, or its lack of one.
func (n notification) isOpening(method string) bool {
	isRepeated := n.TurnID == "" && time.Since(time.Unix(n.Goal.UpdatedAt, 0)) > 2*time.Second
	return method == "thread/goal/cleared" || method == "thread/goal/updated" && isRepeated
}

func (s *threadScreen) noteStatus(ctx context.Context, status threadStatus) {
	if !status.isWorking() {
		defer s.noteTasks(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isInDoubt() {
		s.doubtedAt = time.Now()
	} else {
		s.doubtedAt = time.Time{}
	}
	s.hasRunQueue = s.hasRunQueue || status.isWorking() && !s.working
	s.working = status.isWorking()
	s.setAside = s.setAside && s.working
}

// noteOthersStatus finds the dialogs of the thread's subagents, whose hooks go to servers of their own.
func (s *threadScreen) noteOthersStatus(ctx context.Context, id string, status threadStatus) {
	var other threadInfo
	if status.isAsking() && id != s.thread {
		other, _ = ownDaemon.thread(ctx, id) // as in noteOtherOpened
	}
	s.noteSubagentDialog(id, other.Root == s.thread)
}

func (s *threadScreen) noteOpened() {
	isClosed := s.terminal.isClosed()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasGuest = s.hasGuest || isClosed || s.successor == ""
	s.successor = ""
	s.doubtedAt = time.Time{}
}

// noteReturn is for a sign that the thread is on screen after all, as when its model opened the other.
func (s *threadScreen) noteReturn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.successor = ""
	s.doubtedAt = time.Time{}
}

// noteOtherOpened asks on a connection of its own, so that no notification is lost.
// A thread that was loaded goes on naming the terminal that loaded it, whichever has opened it now.
func (s *threadScreen) noteOtherOpened(ctx context.Context, id string, wasLoaded bool) {
	thread, _ := ownDaemon.thread(ctx, id) // in doubt, nothing has changed
	isPersons := thread.Source == "user"   // and not a title's, a subagent's or a side conversation's
	var terminal terminalPort
	if isPersons {
		terminal, _ = ownDaemon.terminal(ctx, id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case id == s.thread:
	case terminal == s.terminal:
		s.setAside = s.setAside || s.working && s.successor == ""
		s.successor = id
	case wasLoaded && isPersons:
		s.doubtedAt = time.Now()
	}
}
