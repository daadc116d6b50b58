package clis

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
	"earshot/logs"
)

// A grokOpenSession is one that a terminal has open.
type grokOpenSession struct {
	ID       string `json:"session_id"`
	Terminal int    `json:"pid"`
}

// grokOpenSessions leaves out those of terminals that were killed.
func grokOpenSessions() (sessions []grokOpenSession, err error) {
	_, err = configfile.Read(grokPath("active_sessions.json"), nil, &sessions)
	return slices.DeleteFunc(sessions, func(s grokOpenSession) bool { return hasEnded(s.Terminal) }), err
}

func hasEnded(pid int) bool { return logs.ProcessOf(pid).Liveness() == logs.Dead }

// grokTerminal returns the pid of the terminal that shows a session, or 0, and whether it shows no other.
func grokTerminal(session string) (pid int, isOnly bool, err error) {
	sessions, err := grokOpenSessions()
	i := slices.IndexFunc(sessions, func(s grokOpenSession) bool { return s.ID == session })
	if i < 0 {
		return 0, false, err
	}
	own := sessions[i]
	hasOthers := slices.ContainsFunc(sessions, func(s grokOpenSession) bool { return s.Terminal == own.Terminal && s != own })
	return own.Terminal, !hasOthers, nil
}

// grokDaemonSession is not shown after /new, /home and /quit, which the leader's session and its server outlive.
// Closing it ends its turn, its commands, also those in the background, and its servers. It can still be resumed.
func grokDaemonSession(session string) daemonSession {
	isShown := func() bool {
		pid, _, err := grokTerminal(session)
		return err != nil || pid != 0
	}
	endTurn := func(ctx context.Context) error {
		if !grokLeaderRuns() { // a client would start one
			return nil
		}
		return joinGrokLeader(ctx, func(in io.Writer, out io.Reader, _ func()) error {
			if isShown() {
				return busy("a terminal has opened the session again")
			}
			return requestOfGrok(in, out, session, "session/close", `{"sessionId":`+jsonText(session)+`}`, func() {})
		})
	}
	return daemonSession{isShown: isShown, endTurn: endTurn}
}

func grokLeaderRuns() bool {
	lock, err := os.ReadFile(grokPath("leader.lock"))
	if err != nil {
		return !os.IsNotExist(err)
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(string(lock)))
	return pid > 0 && !hasEnded(pid)
}

func grokShownSessions(context.Context) (shown []daemonSession, err error) {
	if !grokLeaderRuns() {
		return nil, nil
	}
	sessions, err := grokOpenSessions()
	for _, session := range sessions {
		shown = append(shown, grokDaemonSession(session.ID))
	}
	return shown, err
}

// grokChoosesSession are the options with which Grok starts in a session, and not on its welcome screen.
var grokChoosesSession = []string{"-s", "--session-id", "-r", "--resume", "-c", "--continue"}

// grokWasPrompted is set by the first prompt of this server's session.
var grokWasPrompted atomic.Bool

// grokWelcome returns a session's [mesh.Route.Check]. Grok makes a terminal's
// first session behind its welcome screen, and does not say when it leaves that.
func grokWelcome(session string, terminal int) func(context.Context) error {
	mayBeHidden := sync.OnceValue(func() bool {
		return isFirstInGrokTerminal(session, terminal) && !hasOption(process.Args(terminal), grokChoosesSession...)
	})
	var isPast atomic.Bool
	return func(context.Context) error {
		if isPast.Load() || !mayBeHidden() || grokWasPrompted.Load() || grokHasTurns(session) {
			isPast.Store(true)
			return nil
		}
		return needsPerson("Grok is on its welcome screen, which would hide the turn; the bell rings once the person types a prompt or /new there")
	}
}

// isFirstInGrokTerminal keeps a record of each terminal's first session. It is true in case of doubt.
func isFirstInGrokTerminal(session string, terminal int) bool {
	type first struct {
		Terminal int    `json:"terminal"`
		Session  string `json:"session"`
	}
	const kind, name = "grok", "first-sessions"
	firsts := map[string]first{} // by the terminal's processID
	store := state.OfUser()
	_ = store.Read(kind, name, &firsts)
	if known, found := firsts[processID(terminal)]; found {
		return known.Session == session
	}
	maps.DeleteFunc(firsts, func(_ string, f first) bool { return hasEnded(f.Terminal) })
	firsts[processID(terminal)] = first{Terminal: terminal, Session: session}
	_ = store.Write(kind, name, firsts)
	return true
}

// grokHasTurns reads the count in a session's summary, which lies in a folder for its project.
func grokHasTurns(session string) bool {
	projects, _ := os.ReadDir(grokPath("sessions"))
	return slices.ContainsFunc(projects, func(project os.DirEntry) bool {
		var turns int
		summary := filepath.Join(grokPath("sessions"), project.Name(), session, "summary.json")
		_, _ = configfile.Read(summary, configfile.Path{"next_trace_turn"}, &turns)
		return turns > 0
	})
}

// grokWithName chooses the session's id, since Grok then skips its welcome screen.
func grokWithName(args []string, name string) NamedCommand {
	named := namedByVariable(args, name)
	if beginsWithOption(args) && !hasOption(args, grokChoosesSession...) {
		named.Args = slices.Concat([]string{"--session-id", newUUID()}, args)
	}
	return named
}
