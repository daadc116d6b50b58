package control

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/internal/clock"
)

// An Agent is the session behind a server. Its functions may be called at the same time.
type Agent struct {
	// Name returns its present name.
	Name func() string
	// Dialogs returns those that are open now, the oldest first.
	Dialogs func(context.Context) ([]Open, error)
	// Answered, if set, is told of each answer that has gone to the CLI. The tool's name is inert.
	Answered func(decision Decision, tool string)
	// Interrupt, if set, does as [Client.Interrupt] says, within its context.
	Interrupt func(context.Context) (wasWorking bool, err error)
}

// An Open dialog is one as the CLI has it: its texts are raw, and it has no ID.
type Open struct {
	Dialog
	// Key tells it from every other dialog that the session has had.
	Key string
	// Answer is given an answer that fits, once at most. It returns nil only when the CLI has
	// moved on, and [ErrGone] if another answer came first. An Unanswerable dialog needs none.
	Answer func(context.Context, Answer) error
}

// A Server is one session's end of the channel.
type Server struct {
	agent    Agent
	socket   string
	listener *net.UnixListener

	mu sync.Mutex
	// answered has the keys of the dialogs that have had their answer.
	answered map[string]bool
}

// Listen makes a socket in a folder of the private state. Call [Server.Serve] next.
func Listen(folder string, agent Agent) (*Server, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	socket := filepath.Join(folder, rand.Text()[:10])
	listener, err := withAddress(socket, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	if err != nil {
		return nil, fmt.Errorf("no socket can be made in %s, whose path may be too long: %w", folder, err)
	}
	listener.SetUnlinkOnClose(false)
	return &Server{agent: agent, socket: socket, listener: listener, answered: map[string]bool{}}, nil
}

// Socket is for the session's [mesh.Identity], where a client finds it.
func (s *Server) Socket() string { return s.socket }

// Serve serves the person until ctx ends.
func (s *Server) Serve(ctx context.Context) {
	defer os.Remove(s.socket)
	context.AfterFunc(ctx, func() { s.listener.Close() })
	removeLeftovers(ctx, filepath.Dir(s.socket))
	var calls errgroup.Group
	calls.SetLimit(16) // anyone can connect, and must not use up what mail needs
	for ctx.Err() == nil {
		conn, err := s.listener.Accept()
		if err != nil {
			clock.Sleep(ctx, time.Second)
			continue
		}
		calls.Go(func() error {
			s.serve(ctx, conn)
			return nil
		})
	}
	_ = calls.Wait()
}

// removeLeftovers removes the sockets of servers that were killed.
func removeLeftovers(ctx context.Context, folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.Mode().Type() != fs.ModeSocket || time.Since(info.ModTime()) < time.Minute { // a newer one may be half made
			continue
		}
		socket := filepath.Join(folder, entry.Name())
		conn, err := dial(ctx, socket)
		if err == nil {
			conn.Close()
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(socket)
		}
	}
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithTimeout(ctx, cliPatience)
	defer cancel()
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(proofPatience))
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	out := json.NewEncoder(conn)
	nonce := rand.Text()
	var r request
	if out.Encode(challenge{Nonce: nonce}) != nil || json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&r) != nil {
		return
	}
	if os.Remove(proofFile(s.socket, nonce)) != nil {
		return
	}
	stop() // a CLI that takes too long is reported
	result, err := s.respond(ctx, r)
	if err != nil {
		result = response{Error: inertLine(err.Error())}
	}
	_ = conn.SetDeadline(time.Now().Add(proofPatience))
	_ = out.Encode(result) // the client reports its loss
}

func (s *Server) respond(ctx context.Context, r request) (result response, err error) {
	switch {
	case r.Agent != s.agent.Name():
		err = fmt.Errorf("that session is no longer %s", r.Agent)
	case r.Verb == listVerb:
		result.Dialogs, err = s.list(ctx)
	case r.Verb == answerVerb:
		err = s.answer(ctx, r.Dialog, r.Answer)
	case r.Verb == interruptVerb && s.agent.Interrupt != nil:
		result.WasWorking, err = s.agent.Interrupt(ctx)
	default:
		err = fmt.Errorf("earshot cannot %s this CLI: use its terminal", r.Verb)
	}
	return result, err
}

func (s *Server) list(ctx context.Context) (shown []Dialog, err error) {
	open, err := s.open(ctx)
	for _, o := range open {
		shown = append(shown, o.inert())
	}
	return shown, err
}

// maxContent is in bytes. Nobody reads more, and a front end would have to set it at each poll.
const maxContent = 1 << 20

// open returns the agent's dialogs, each with its ID.
func (s *Server) open(ctx context.Context) ([]Open, error) {
	open, err := s.agent.Dialogs(ctx)
	open = slices.Clone(open)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range open {
		o := &open[i]
		if len(o.Content) > maxContent {
			o.Content = o.Content[:maxContent]
			o.Unanswerable = "it is too long to be shown whole"
		}
		if s.answered[o.Key] {
			o.Unanswerable = "an answer has been sent"
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", s.socket, o.Key, o.Dialog))
		o.ID = fmt.Sprintf("%x", sum[:16])
	}
	return open, err
}

func (s *Server) answer(ctx context.Context, id string, answer Answer) error {
	open, err := s.open(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(o Open) bool { return o.ID == id })
	if i < 0 {
		return ErrGone
	}
	dialog := open[i]
	if err := dialog.check(answer); err != nil {
		return err
	}
	if !s.claim(dialog.Key) {
		return ErrGone
	}
	err = dialog.Answer(ctx, answer)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: look at the CLI's terminal", ErrUnconfirmed)
	}
	if (err == nil || errors.Is(err, ErrUnconfirmed)) && s.agent.Answered != nil {
		s.agent.Answered(answer.Decision, inertLine(dialog.Tool))
	}
	return err
}

// claim reports whether this is a dialog's first answer.
func (s *Server) claim(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isFirst := !s.answered[key]
	s.answered[key] = true
	return isFirst
}
