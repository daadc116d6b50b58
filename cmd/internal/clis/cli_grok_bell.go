package clis

import (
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

	"earshot/mesh"
)

// Nothing is ever typed into Grok: Enter in its dialog approves everything from then on.

// grokSession is the variable in which Grok gives its servers the session's id.
const grokSession = "GROK_SESSION_ID"

// grokIsInteractive waits a moment, since a terminal lists its session only after the servers were started.
var grokIsInteractive = sync.OnceValue(func() bool {
	if os.Getenv(grokSession) == "" || parentHasOption("-p", "--single", "--prompt-file", "--prompt-json") {
		return false
	}
	for range 60 {
		if pid, _, _ := grokTerminal(os.Getenv(grokSession)); pid != 0 {
			return true
		}
		time.Sleep(50 * time.Millisecond)
	}
	return false
})

func grokHost(Client) Host {
	if !grokIsInteractive() {
		return Host{Route: noBell("Grok can be woken only in a terminal")}
	}
	session := os.Getenv(grokSession)
	terminal, isOnly, _ := grokTerminal(session)
	host := Host{Resume: session, Interactive: true, Replaces: isOnly, Route: grokRoute()}
	onLeader := grokDaemonSession(session)
	host.IsShown = onLeader.isShown
	if host.Route.Ring != nil {
		host.EndTurn = onLeader.endTurn
		host.Route.Check = grokWelcome(session, terminal)
	}
	if terminal != 0 {
		host.Process = processID(terminal)
	}
	host.Route.HidesTurnStarts = true
	host.Events = func(ctx context.Context, answer func(Event) Answer) error {
		return hookCommandsAt(shortID(session))(ctx, func(event Event) Answer {
			grokWasPrompted.CompareAndSwap(false, event.Name == "UserPromptSubmit")
			return answer(event)
		})
	}
	return host
}

func grokRoute() mesh.Route {
	if !slices.Contains(parentArgs(), "leader") {
		return noBell("Grok is woken through its leader, a daemon that it uses only with use_leader, and never with a sandbox: run `earshot setup grok --grok-leader` and restart it")
	}
	return mesh.Route{Name: "grok-leader", Why: "Grok's leader starts a turn in this session once it is idle.", Ring: ringGrok, BetweenTurns: true}
}

func ringGrok(ctx context.Context, bell string) error {
	err := promptGrokLeader(ctx, bell)
	if err != nil && !errors.Is(err, mesh.ErrBusy) {
		return fmt.Errorf("the leader of Grok did not take the bell (%w); restart Grok", err)
	}
	return err
}

// grokProgram prefers the binary that npm's launcher would start.
func grokProgram() (string, error) {
	if path := grokPath("bin", "grok"); isFile(path) {
		return path, nil
	}
	return lookup("grok").program()
}

// promptGrokLeader returns once the prompt is queued. Its client stays until the turn ends.
func promptGrokLeader(ctx context.Context, prompt string) error {
	return joinGrokLeader(ctx, func(in io.Writer, out io.Reader, queued func()) error {
		return converseWithGrok(in, out, prompt, queued)
	})
}

// joinGrokLeader connects as an editor would, in the Agent Client Protocol. It returns when converse does, or calls done.
func joinGrokLeader(ctx context.Context, converse func(in io.Writer, out io.Reader, done func()) error) error {
	program, err := grokProgram()
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	cmd := command(ctx, program, "agent", "--leader", "stdio")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		end()
		return err
	}
	outcome := make(chan error, 2)
	go func() {
		outcome <- converse(in, out, sync.OnceFunc(func() { outcome <- nil }))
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

func converseWithGrok(in io.Writer, out io.Reader, prompt string, queued func()) error {
	session := os.Getenv(grokSession)
	params := fmt.Sprintf(`{"sessionId":%s,"prompt":[{"type":"text","text":%s}]}`, jsonText(session), jsonText(prompt))
	return requestOfGrok(in, out, session, "session/prompt", params, queued)
}

// requestOfGrok answers none of the leader's requests: a dialog is for the terminal.
func requestOfGrok(in io.Writer, out io.Reader, session, method, params string, queued func()) error {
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
		case message.Method == "_x.ai/queue/changed" && strings.Contains(string(message.Params), jsonText(session)):
			isQueued = true
			queued()
		case message.Method == "x.ai/leader_reconnected" && !isQueued: // which loses a prompt that was under way
			return busy("the connection to Grok's leader broke; it is tried again in a moment")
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
