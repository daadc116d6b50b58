package grok

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/internal/clock"
	"earshot/mesh"
)

// Nothing is ever typed into Grok: Enter in its dialog approves everything from then on.

// sessionVariable is the variable in which Grok gives its servers the session's id.
const sessionVariable = "GROK_SESSION_ID"

// isInteractive waits a moment, since a terminal lists its session only after the servers were started.
func isInteractive(ctx context.Context) bool {
	if os.Getenv(sessionVariable) == "" || host.ParentHasOption("-p", "--single", "--prompt-file", "--prompt-json") {
		return false
	}
	for range 60 {
		if pid, _, _ := terminalShowing(os.Getenv(sessionVariable)); pid != 0 {
			return true
		}
		clock.Sleep(ctx, 50*time.Millisecond)
	}
	return false
}

// start keeps the first answer of isInteractive.
var start struct {
	sync.Once
	wasInteractive bool
}

func identify(client host.Client) host.Host {
	start.Do(func() { start.wasInteractive = isInteractive(client.Open) })
	if !start.wasInteractive {
		return host.Host{Route: host.NoBell("Grok can be woken only in a terminal")}
	}
	session := os.Getenv(sessionVariable)
	terminal, isOnly, _ := terminalShowing(session)
	h := host.Host{Resume: session, Interactive: true, Replaces: isOnly, Route: bellRoute()}
	onLeader := daemonSession(session)
	h.IsShown = onLeader.IsShown
	if underLeader() {
		h.EndTurn = onLeader.EndTurn
		h.Route.Check = welcome(session, terminal)
	} else {
		h.EndTurn = halt
		h.MayBeLeftRunning = func() bool { return true } // its dashboard lists it
	}
	if terminal != 0 {
		h.Process = host.ProcessID(terminal)
		h.Terminal = host.TerminalOf(terminal)
		h.Name = cmp.Or(process.Variable(terminal, nameVariable), process.Variable(terminal, "EARSHOT_NAME"))
	}
	h.Route.HidesTurnStarts = true
	hookCommands := func(ctx context.Context, answer func(host.Event) host.Answer) error {
		return host.HookCommandsAt(cli.ShortID(session))(ctx, func(event host.Event) host.Answer {
			if isTyped(event) {
				wasPrompted.Store(true)
				isHalted.Store(false)
			}
			if event.Name == "PreToolUse" && isHalted.Load() && !h.IsShown() {
				return host.Answer{Decision: "deny", Reason: haltReason}
			}
			return answer(event)
		})
	}
	h.Events = []host.EventSource{hookCommands}
	return h
}

func underLeader() bool {
	return os.Getenv(sessionVariable) != "" && slices.Contains(host.ParentArgs(), "leader")
}

func bellRoute() mesh.Route {
	if !underLeader() {
		return host.NoBell("Grok is woken through its leader, a daemon that it uses only with use_leader, and never with a sandbox: run `earshot setup grok --grok-leader` and restart it")
	}
	return mesh.Route{Name: "grok-leader", Why: "Grok's leader starts a turn in this session once it is idle.", Ring: ring, BetweenTurns: true}
}

const promptMethod = "session/prompt"

func ring(ctx context.Context, bell string) error {
	session := os.Getenv(sessionVariable)
	params := fmt.Sprintf(`{"sessionId":%s,"prompt":[{"type":"text","text":%s}]}`, cli.JSONText(session), cli.JSONText(bell))
	err := askLeader(ctx, session, promptMethod, params)
	if err != nil && !errors.Is(err, mesh.ErrBusy) {
		return fmt.Errorf("the leader of Grok did not take the bell (%w); restart Grok", err)
	}
	return err
}

// leaderProgram prefers the binary that npm's launcher would start.
func leaderProgram() (string, error) {
	if path := configPath("bin", "grok"); cli.IsFile(path) {
		return path, nil
	}
	return grok.Program()
}

// askLeader connects as an editor would, in the Agent Client Protocol. It returns once the request
// is answered or, for a prompt, queued. That one's client stays until the turn ends.
func askLeader(ctx context.Context, session, method, params string) error {
	program, err := leaderProgram()
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	cmd := cli.Command(ctx, program, "agent", "--leader", "stdio")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		end()
		return err
	}
	outcome := make(chan error, 2)
	go func() {
		outcome <- request(in, out, session, method, params, sync.OnceFunc(func() { outcome <- nil }))
		end()
		_ = cmd.Wait() // it was just ended
	}()
	select {
	case err := <-outcome:
		return err
	case <-time.After(30 * time.Second):
		end()
		return errors.New("no answer")
	}
}

// request answers none of the leader's requests: a dialog is for the terminal.
func request(in io.Writer, out io.Reader, session, method, params string, queued func()) error {
	const (
		initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1,"clientCapabilities":{}}}` + "\n"
		submit     = `{"jsonrpc":"2.0","id":2,"method":%q,"params":%s}` + "\n"
	)
	isQueued := false
	_, err := io.WriteString(in, initialize)
	for messages := json.NewDecoder(out); err == nil; {
		var message struct {
			ID, Params json.RawMessage
			Method     string
			Error      *struct{ Message string }
		}
		err = messages.Decode(&message)
		switch {
		case method == promptMethod && message.Method == "_x.ai/queue/changed" && strings.Contains(string(message.Params), cli.JSONText(session)):
			isQueued = true
			queued()
		case message.Method == "x.ai/leader_reconnected" && !isQueued: // which loses a prompt that was under way
			return host.Busy("the connection to Grok's leader broke; it is tried again in a moment")
		case message.Method != "":
		case message.Error != nil:
			return errors.New(message.Error.Message)
		case string(message.ID) == "1":
			_, err = fmt.Fprintf(in, submit, method, params)
		case string(message.ID) == "2":
			return nil
		}
	}
	return err
}
