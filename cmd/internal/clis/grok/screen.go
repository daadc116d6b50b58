package grok

import (
	"context"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
)

// An openSession is one that a terminal has open.
type openSession struct {
	ID       string `json:"session_id"`
	Terminal int    `json:"pid"`
}

// openSessions leaves out those of terminals that were killed.
func openSessions() (sessions []openSession, err error) {
	_, err = configfile.Read(configPath("active_sessions.json"), nil, &sessions)
	return slices.DeleteFunc(sessions, func(s openSession) bool { return host.HasEnded(s.Terminal) }), err
}

// terminalShowing returns the pid of the terminal that shows a session, or 0, and whether it shows no other.
func terminalShowing(session string) (pid int, isOnly bool, err error) {
	sessions, err := openSessions()
	i := slices.IndexFunc(sessions, func(s openSession) bool { return s.ID == session })
	if i < 0 {
		return 0, false, err
	}
	own := sessions[i]
	hasOthers := slices.ContainsFunc(sessions, func(s openSession) bool { return s.Terminal == own.Terminal && s != own })
	return own.Terminal, !hasOthers, nil
}

// daemonSession is not shown after /new, /home and /quit, which the leader's session and its server outlive.
// Closing it ends its turn, its commands, also those in the background, and its servers. It can still be resumed.
func daemonSession(session string) host.DaemonSession {
	isShown := func() bool {
		pid, _, err := terminalShowing(session)
		return err != nil || pid != 0
	}
	endTurn := func(ctx context.Context) error {
		if !leaderRuns() { // a client would start one
			return nil
		}
		if isShown() {
			return host.Busy("a terminal has opened the session again")
		}
		return askLeader(ctx, session, "session/close", `{"sessionId":`+cli.JSONText(session)+`}`)
	}
	return host.DaemonSession{IsShown: isShown, EndTurn: endTurn}
}

// isHalted has the hooks refuse every tool of this server's session, until the person types a prompt there.
var isHalted atomic.Bool

const haltReason = "The user has left this session, so earshot lets it use no tool until their next prompt here. End your turn."

// halt is the nearest to ending a turn without the leader, where nothing can interrupt one.
func halt(context.Context) error {
	isHalted.Store(true)
	return nil
}

func leaderRuns() bool {
	lock, err := os.ReadFile(configPath("leader.lock"))
	if err != nil {
		return !os.IsNotExist(err)
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(string(lock)))
	return pid > 0 && !host.HasEnded(pid)
}

func shownSessions(context.Context) (shown []host.DaemonSession, err error) {
	if !leaderRuns() {
		return nil, nil
	}
	sessions, err := openSessions()
	for _, session := range sessions {
		shown = append(shown, daemonSession(session.ID))
	}
	return shown, err
}

// choosesSession are the options with which Grok starts in a session, and not on its welcome screen.
var choosesSession = []string{"-s", "--session-id", "-r", "--resume", "-c", "--continue"}

// wasPrompted is set by the first prompt of this server's session.
var wasPrompted atomic.Bool

// welcome returns a session's [mesh.Route.Check]. Grok makes a terminal's
// first session behind its welcome screen, and does not say when it leaves that.
func welcome(session string, terminal int) func(context.Context) error {
	mayBeHidden := sync.OnceValue(func() bool {
		return isFirstInTerminal(session, terminal) && !cli.HasOption(process.Args(terminal), choosesSession...)
	})
	var isPast atomic.Bool
	return func(context.Context) error {
		if isPast.Load() || !mayBeHidden() || wasPrompted.Load() || hasTurns(session) {
			isPast.Store(true)
			return nil
		}
		return host.NeedsPerson("Grok is on its welcome screen, which would hide the turn; the bell rings once the person types a prompt or /new there")
	}
}

// isFirstInTerminal keeps a record of each terminal's first session. It is true in case of doubt.
func isFirstInTerminal(session string, terminal int) bool {
	type first struct {
		Terminal int    `json:"terminal"`
		Session  string `json:"session"`
	}
	const kind, name = "grok", "first-sessions"
	firsts := map[string]first{} // by the terminal's host.ProcessID
	store := state.OfUser()
	_ = store.Read(kind, name, &firsts)
	if known, found := firsts[host.ProcessID(terminal)]; found {
		return known.Session == session
	}
	maps.DeleteFunc(firsts, func(_ string, f first) bool { return host.HasEnded(f.Terminal) })
	firsts[host.ProcessID(terminal)] = first{Terminal: terminal, Session: session}
	_ = store.Write(kind, name, firsts)
	return true
}

// hasTurns reads the count in a session's summary, which lies in a folder for its project.
func hasTurns(session string) bool {
	projects, _ := os.ReadDir(configPath("sessions"))
	return slices.ContainsFunc(projects, func(project os.DirEntry) bool {
		return cli.SettingIn[int](configPath("sessions", project.Name(), session, "summary.json"), "next_trace_turn") > 0
	})
}

// nameVariable stands for EARSHOT_NAME in a terminal that may start the leader, which would give that to every session's commands.
const nameVariable = "EARSHOT_TERMINAL_NAME"

// withName chooses the session's id, since Grok then skips its welcome screen.
func withName(args []string, name string) adapter.NamedCommand {
	named := adapter.NamedByVariable(args, name)
	if profile, _ := sandbox(); profile == "" && leaderOptIn().IsOn() && !cli.HasOption(args, "--sandbox") {
		named.Env = []string{nameVariable + "=" + name}
	}
	if cli.BeginsWithOption(args) && !cli.HasOption(args, choosesSession...) {
		named.Args = slices.Concat([]string{"--session-id", cli.NewUUID()}, args)
	}
	return named
}
