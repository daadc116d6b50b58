package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"earshot/mesh"
)

// ErrUnreachable is the outcome for an agent without a server that this user can reach on this machine.
var ErrUnreachable = errors.New("its own server cannot be reached from here")

// A Client acts for the person. Call it only for one who may, and pass on nothing that it returns to an agent.
// Each call is a connection of its own, and ends within 13 s.
type Client struct {
	Mesh *mesh.Mesh
}

// Dialogs lists an agent's open dialogs, the oldest first. It is cheap enough to poll.
// An agent can be blocked and have none, if its CLI does not tell what it asks.
func (c Client) Dialogs(ctx context.Context, agent string) ([]Dialog, error) {
	result, err := c.call(ctx, request{Verb: listVerb, Agent: agent})
	return result.Dialogs, err
}

// Answer answers the dialog with this id, and returns nil once the CLI has moved on.
// If that dialog has closed, changed or been answered, the error is [ErrGone].
func (c Client) Answer(ctx context.Context, agent, id string, answer Answer) error {
	_, err := c.call(ctx, request{Verb: answerVerb, Agent: agent, Dialog: id, Answer: answer})
	return err
}

// Interrupt ends an agent's turn. Without an error, the turn is known to be over, or there was none.
func (c Client) Interrupt(ctx context.Context, agent string) (wasWorking bool, err error) {
	result, err := c.call(ctx, request{Verb: interruptVerb, Agent: agent})
	if errors.Is(err, ErrUnreachable) {
		err = c.whyUnreachable(agent, err)
	}
	return result.WasWorking, err
}

func (c Client) whyUnreachable(agent string, err error) error {
	entry, _ := c.Mesh.View().Agent(agent) // the name has been parsed
	local, machine, isRemote := strings.Cut(entry.Name, "@")
	switch {
	case isRemote:
		return fmt.Errorf("it is on another machine: run `earshot interrupt %s` on %s", local, machine)
	case !entry.Online:
		return errors.New("it is offline")
	}
	return fmt.Errorf("%w, as for a one-shot run, a client that earshot does not know, a container or HTTP: interrupt it where it runs", err)
}

func (c Client) call(ctx context.Context, r request) (result response, err error) {
	r.Agent, err = mesh.ParseName(r.Agent)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, proofPatience+cliPatience)
	defer cancel()
	socket := c.Mesh.LastSession(r.Agent).Control
	if socket == "" {
		return result, ErrUnreachable
	}
	conn, err := dial(ctx, socket)
	if err != nil {
		return result, ErrUnreachable
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { conn.Close() })

	in := json.NewDecoder(conn)
	var asked challenge
	if in.Decode(&asked) != nil {
		return result, fmt.Errorf("%w: it does not respond", ErrUnreachable)
	}
	withdraw, err := prove(socket, asked.Nonce)
	if err != nil {
		return result, fmt.Errorf("this takes write access to earshot's private state, so run it outside any sandbox: %w", err)
	}
	defer withdraw()
	if json.NewEncoder(conn).Encode(r) != nil || in.Decode(&result) != nil {
		return response{}, errors.New("its server stopped responding, so the outcome is not known: look at its terminal")
	}
	return result, errorOf(result.Error)
}

// errorOf turns a response's text back into the error that it begins with.
func errorOf(text string) error {
	if text == "" {
		return nil
	}
	for _, known := range []error{ErrGone, ErrUnconfirmed} {
		if rest, found := strings.CutPrefix(text, known.Error()); found {
			return fmt.Errorf("%w%s", known, rest)
		}
	}
	return errors.New(text)
}

func dial(ctx context.Context, socket string) (net.Conn, error) {
	return withAddress(socket, func(address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", address)
	})
}
