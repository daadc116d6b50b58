package clis

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"earshot/cmd/internal/clis/internal/process"
)

// Gemini CLI's hooks can only be commands. Such a command and its session's server
// have nothing in common but the CLI's process, so they meet at a socket named after that.

const hookPatience = time.Second

// hookSocket is not in earshot's folder, since only the server's entry says where that is.
func hookSocket(cliProcess string) string { return home(".cache", "earshot", cliProcess+".sock") }

// RelayHook passes the input of a hook command to the server of the CLI that runs it, and returns the answer.
func RelayHook(input io.Reader) (Answer, error) {
	var in geminiHookInput
	if err := json.NewDecoder(input).Decode(&in); err != nil {
		return Answer{}, err
	}
	// A shell usually stands between. Any further up, the CLI would be an outer session's.
	conn, err := net.Dial("unix", hookSocket(processID(process.ParentOf(os.Getppid()))))
	if err != nil {
		conn, err = net.Dial("unix", hookSocket(parentID()))
	}
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(hookPatience))
	if err := json.NewEncoder(conn).Encode(in.event()); err != nil {
		return Answer{}, err
	}
	var answer Answer
	err = json.NewDecoder(conn).Decode(&answer)
	return answer, err
}

func serveHookCommands(ctx context.Context, answer func(Event) Answer) error {
	socket := hookSocket(parentID())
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
