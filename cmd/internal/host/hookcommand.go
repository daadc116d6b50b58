package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/process"
)

// Some CLIs' hooks can only be commands. Such a command and its session's server meet at a socket,
// which is named after something that both know: the CLI's process, or the session's id.

const hookPatience = time.Second

// HookSocket is not in earshot's folder, since only the server's entry says where that is.
func HookSocket(key string) string { return cli.Home(".cache", "earshot", key+".sock") }

// A HookCall is what a hook command was given.
type HookCall struct {
	Event Event
	// Keys are those of the sockets at which its server may listen, the likeliest first.
	Keys []string
	// WantsBareContext says that the CLI takes an added text at the top of the output.
	WantsBareContext bool
}

// KeysOfCLI returns a hook command's keys for the CLI's process. A shell usually stands between. Any further up, the CLI would be an outer session's.
func KeysOfCLI() []string { return []string{ProcessID(process.ParentOf(os.Getppid())), ParentID()} }

func (call HookCall) dial() (conn net.Conn, err error) {
	for _, key := range call.Keys {
		conn, err = net.Dial("unix", HookSocket(key))
		if err == nil {
			break
		}
	}
	return conn, err
}

// RelayHook passes the input of a hook command to the server of the CLI that runs it, and returns the answer.
func (all CLIs) RelayHook(name string, input io.Reader) (Answer, error) {
	c := cli.Find(all, func(c *CLI) bool { return c.IsCalled(name) })
	if c == nil || c.ReadHook == nil {
		return Answer{}, fmt.Errorf("%.40q is no CLI whose hooks are commands", name)
	}
	call, err := c.ReadHook(json.NewDecoder(input))
	if err != nil {
		return Answer{}, err
	}
	conn, err := call.dial()
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	if call.Event.tellsOfDialog() {
		_ = control.Vouch(cli.JSONText(call.Event)) // or the dialog counts, and is not shown
	}
	_ = conn.SetDeadline(time.Now().Add(hookPatience))
	if err := json.NewEncoder(conn).Encode(call.Event); err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = json.NewDecoder(conn).Decode(&answer)
	if call.WantsBareContext && answer.Added != nil {
		answer = Answer{BareContext: answer.Added.Text}
	}
	return answer, err
}

// HookCommandsAt takes the events of the hook commands that look for this key.
func HookCommandsAt(key string) EventSource {
	return func(ctx context.Context, answer func(Event) Answer) error {
		return serveHookCommands(ctx, HookSocket(key), func(event Event) Answer { return answer(event.vouchedFor()) })
	}
}

func (e Event) tellsOfDialog() bool { return e.Tool != "" || e.Input != "" || e.Folder != "" }

// vouchedFor drops the words for a dialog unless a hook command has sent them, since any sandbox can connect.
func (e Event) vouchedFor() Event {
	if e.tellsOfDialog() && !control.TakeVoucher(cli.JSONText(e)) {
		e.Tool, e.Input, e.Folder = "", "", ""
	}
	return e
}

func serveHookCommands(ctx context.Context, socket string, answer func(Event) Answer) error {
	if err := os.MkdirAll(filepath.Dir(socket), 0o700); err != nil {
		return err
	}
	// A server that the CLI has restarted takes over from the one before, which may still be there.
	_ = os.Remove(socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	own, _ := os.Lstat(socket)
	defer func() {
		if current, _ := os.Lstat(socket); os.SameFile(own, current) {
			_ = os.Remove(socket)
		}
	}()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return err
		}
		_ = conn.SetDeadline(time.Now().Add(hookPatience))
		_ = AnswerEvents(conn, answer) // a command that has given up needs no answer
		conn.Close()
	}
}

// AnswerEvents answers each line of a connection with one, until the connection ends.
func AnswerEvents(conn net.Conn, answer func(Event) Answer) error {
	in := json.NewDecoder(conn)
	out := json.NewEncoder(conn)
	for {
		var event Event
		if err := in.Decode(&event); err != nil {
			return err
		}
		if err := out.Encode(answer(event)); err != nil {
			return err
		}
	}
}
