// Package controltest is a real server's end of the person's channel, with scripted dialogs in place of a CLI.
package controltest

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"earshot/cmd/internal/control"
	"earshot/mesh"
)

// An Agent is a session whose dialogs a test opens and closes.
type Agent struct {
	*mesh.Session
	stop    context.CancelFunc
	serving sync.WaitGroup

	mu         sync.Mutex
	open       []control.Open
	opened     int
	interrupts int
}

// Join adds a working agent to a mesh that has private state. Its socket goes into folder.
// The identity needs a Cwd, without which no session counts as being on this machine.
func Join(m *mesh.Mesh, folder, name string, identity mesh.Identity) (*Agent, error) {
	ctx, stop := context.WithCancel(context.Background())
	a := &Agent{Session: m.NewSession(identity), stop: stop}
	server, err := control.Listen(folder, control.Agent{Name: a.Name, Dialogs: a.dialogs, Interrupt: a.interrupt})
	if err != nil {
		return nil, err
	}
	a.serving.Go(func() { server.Serve(ctx) })
	identity.Control = server.Socket()
	a.Identify(identity)
	if err := a.Join(mesh.Request{Name: name}); err != nil {
		a.Close()
		return nil, err
	}
	a.Observe(mesh.Sign{Kind: mesh.PersonPrompted})
	return a, nil
}

// Close ends the session and its server.
func (a *Agent) Close() {
	a.stop()
	a.serving.Wait()
	a.Session.Close()
}

// Ask opens a dialog, which blocks the agent. The person's answer closes it, as does a call of answerInTerminal.
func (a *Agent) Ask(dialog control.Dialog) (answered <-chan control.Answer, answerInTerminal func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.opened++
	key := strconv.Itoa(a.opened)
	answers := make(chan control.Answer, 1)
	take := func(_ context.Context, answer control.Answer) error {
		if !a.closeDialog(key) {
			return control.ErrGone
		}
		answers <- answer
		return nil
	}
	a.open = append(a.open, control.Open{Dialog: dialog, Key: key, Answer: take})
	a.Observe(mesh.Sign{Kind: mesh.DialogOpened, ID: key})
	return answers, func() { a.closeDialog(key) }
}

func (a *Agent) closeDialog(key string) (wasOpen bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.open)
	a.open = slices.DeleteFunc(a.open, func(o control.Open) bool { return o.Key == key })
	a.Observe(mesh.Sign{Kind: mesh.DialogClosed, ID: key})
	return len(a.open) < before
}

func (a *Agent) dialogs(context.Context) ([]control.Open, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.open), nil
}

func (a *Agent) interrupt(context.Context) (wasWorking bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.interrupts++
	a.open = nil
	wasWorking = a.Activity() != mesh.Idle
	a.Observe(mesh.Sign{Kind: mesh.TurnInterrupted})
	return wasWorking, nil
}

// Interrupts counts how often the person has interrupted the agent.
func (a *Agent) Interrupts() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.interrupts
}
