package clis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"earshot/cmd/internal/process"
)

// Some CLIs' hooks can only be commands. Such a command and its session's server meet at a socket,
// which is named after something that both know: the CLI's process, or the session's id.

const hookPatience = time.Second

// hookSocket is not in earshot's folder, since only the server's entry says where that is.
func hookSocket(key string) string { return home(".cache", "earshot", key+".sock") }

// A hookCall is what a hook command was given.
type hookCall struct {
	event Event
	// keys are those of the sockets at which its server may listen, the likeliest first.
	keys []string
	// wantsBareContext says that the CLI takes an added text at the top of the output.
	wantsBareContext bool
}

// cliOfHook returns the keys for the CLI's process. A shell usually stands between. Any further up, the CLI would be an outer session's.
func cliOfHook() []string { return []string{processID(process.ParentOf(os.Getppid())), parentID()} }

// hookCommand is a shell command that hides every failure. A missing or older binary's exit status would block each prompt.
func hookCommand(binary string, args ...string) string {
	words := strings.Join(append([]string{"hook"}, args...), " ")
	if runtime.GOOS == "windows" { // where the shell is PowerShell
		return "try { & '" + strings.ReplaceAll(binary, "'", "''") + "' " + words + " 2>$null } catch {}; exit 0"
	}
	return "'" + strings.ReplaceAll(binary, "'", `'\''`) + "' " + words + " 2>/dev/null || true"
}

func (call hookCall) dial() (conn net.Conn, err error) {
	for _, key := range call.keys {
		conn, err = net.Dial("unix", hookSocket(key))
		if err == nil {
			break
		}
	}
	return conn, err
}

// RelayHook passes the input of a hook command to the server of the CLI that runs it, and returns the answer.
func RelayHook(cli string, input io.Reader) (Answer, error) {
	c := lookup(cli)
	if c == nil || c.readHook == nil {
		return Answer{}, fmt.Errorf("%.40q is no CLI whose hooks are commands", cli)
	}
	call, err := c.readHook(json.NewDecoder(input))
	if err != nil {
		return Answer{}, err
	}
	conn, err := call.dial()
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(hookPatience))
	if err := json.NewEncoder(conn).Encode(call.event); err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = json.NewDecoder(conn).Decode(&answer)
	if call.wantsBareContext && answer.Added != nil {
		answer = Answer{BareContext: answer.Added.Text}
	}
	return answer, err
}

// hookCommandsAt takes the events of the hook commands that look for this key.
func hookCommandsAt(key string) EventSource {
	return func(ctx context.Context, answer func(Event) Answer) error {
		return serveHookCommands(ctx, hookSocket(key), answer)
	}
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
		_ = answerEvents(conn, answer) // a command that has given up needs no answer
		conn.Close()
	}
}

// answerEvents answers each line of a connection with one, until the connection ends.
func answerEvents(conn net.Conn, answer func(Event) Answer) error {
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
