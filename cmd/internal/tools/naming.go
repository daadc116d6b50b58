package tools

import (
	"bytes"
	"cmp"
	"errors"

	"earshot/cmd/internal/refusal"
	"earshot/mesh"
)

// Name returns the client's name, or "" while it has none.
func (c *Client) Name() string { return c.session.Name() }

// nameOrDefault is the client's name or, while it has none, the one that it would ask for.
func (c *Client) nameOrDefault() string {
	cli, err := mesh.ParseAgent(c.currentIdentity().CLI)
	if err != nil {
		cli = "agent"
	}
	return cmp.Or(c.Name(), c.options.Wanted.Name, cli)
}

// JoinAsWanted takes the name that the client was started with, if there is one and its set has names.
// If that is in use, a CLI's server waits for the handshake, which tells whether it replaces the owner.
func (c *Client) JoinAsWanted() error {
	if c.options.Wanted.Name == "" || !c.server.Set.Joins() || c.bell.Parent && c.server.Mesh.IsOwned(c.options.Wanted.Name) {
		return nil
	}
	return c.ensureJoined()
}

// ensureJoined gives a name to a client that has none.
func (c *Client) ensureJoined() error {
	if c.Name() != "" {
		return nil
	}
	if c.options.Wanted.Name != "" {
		return c.claim(mesh.Request{Name: c.options.Wanted.Name, OrNumbered: true, Remember: c.options.AutoName})
	}
	if c.options.AutoName && c.currentHost().Interactive {
		defer c.noteCall()
		return c.session.JoinAutomatically()
	}
	return c.claim(mesh.Request{Name: c.passingName(), OrNumbered: true, Qualify: c.options.AutoName})
}

// passingName is for a caller that earshot does not name. A one-shot run or a
// subagent must not get the name, and so the mail, of one of its CLI's sessions.
func (c *Client) passingName() string {
	name := c.nameOrDefault()
	if !c.options.AutoName || c.currentHost().CLI == "" {
		return name
	}
	return name + "-once"
}

// Join gives the client the name that its agent asks for, and a pane.
func (c *Client) Join(request mesh.Request) error {
	request.Remember = c.options.AutoName
	request.Qualify = c.options.AutoName
	return c.claim(request)
}

func (c *Client) claim(request mesh.Request) error {
	name, err := mesh.ParseAgent(request.Name)
	if err != nil {
		return err
	}
	if c.options.Stateless && name != c.options.Wanted.Name {
		return refusal.Errorf("this connection has no session, so its name comes from its URL: ask the user to set name=%s in the query of earshot's URL", name)
	}
	request.About = cmp.Or(request.About, c.options.Wanted.About)
	if err := c.session.Join(request); err != nil {
		return err
	}
	c.server.Panes.Show(c.Name())
	return nil
}

// nameSession gives a session that has just become known the name that is due to it. Call it with c.mu held.
func (c *Client) nameSession() {
	var err error
	given := cmp.Or(c.options.Wanted.Name, c.host.Name)
	switch {
	case given != "" && c.Name() == "" && c.bell.Parent && c.server.Set.Joins():
		err = c.succeedCleared()
		c.greet(cmp.Or(c.Name(), given))
	case !c.options.AutoName:
		if c.options.Wanted.Name == "" && c.session.Rejoin() {
			c.server.Panes.Show(c.Name())
		}
	case !c.host.Interactive:
	case c.options.Wanted.Name == "":
		err = errors.Join(c.succeedCleared(), c.session.JoinAutomatically())
	case c.Name() == c.options.Wanted.Name:
		// It took the name before it was known which CLI to remember that for.
		err = c.session.Join(mesh.Request{Name: c.options.Wanted.Name, Remember: true})
	}
	if err != nil {
		c.server.Log.Error().Err(err).Msg("cannot name the session yet")
	}
}

// succeedCleared takes the name of the session that this one has replaced, if it is certain which that was.
func (c *Client) succeedCleared() error {
	if !c.host.Replaces {
		return nil
	}
	return c.session.TakeOver()
}

// noteCall gives a pane to an agent that had only been named.
func (c *Client) noteCall() {
	if c.session.NoteCall() {
		c.server.Panes.Show(c.Name())
	}
}

// withName adds "you" to the first result under a name.
func (c *Client) withName(result []byte) []byte {
	if !c.options.AutoName {
		return result
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	name := c.Name()
	isNews := name != "" && name != c.nameInResult
	c.nameInResult = name
	if !isNews || bytes.HasPrefix(result, []byte(`{"you":`)) {
		return result
	}
	return joinObjects(encode(struct {
		You string `json:"you"`
	}{You: name}), result)
}
