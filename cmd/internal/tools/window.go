package tools

import (
	"slices"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/launch"
	"earshot/mesh"
)

// launched is what a client knows of the window in which `run` or `up` has started its CLI. Its methods need c.mu to be held.
type launched struct {
	window launch.Window
	// soughtAt is the terminal for which the window was last looked up.
	soughtAt mesh.Terminal
	// hadName says that the session has had the window's name, which a side conversation in the same terminal never has.
	hadName bool
	// isRoleInInstructions says that the handshake has told the role, and saved is the session that is on record.
	isRoleInInstructions bool
	saved                string
}

// window returns the zero value for a session that was started in another way, and for a one-shot run or subagent inside one.
func (c *Client) window() launch.Window {
	l := &c.launched
	if known := clis.Hosts.ByClientName(c.bell.Name); !c.bell.Parent || known != nil && known.Host != nil && !c.host.Interactive {
		return launch.Window{}
	}
	if l.window.Name == "" && l.soughtAt != c.identity.Terminal {
		l.soughtAt = c.identity.Terminal
		l.window = launch.WindowAt(c.server.Mesh.Dir(), l.soughtAt)
	}
	return l.window
}

// noteGreeting finds the window of a session whose terminal is not known, by the name in the prompt that it was started with.
func (c *Client) noteGreeting(name string) {
	if c.identity.Terminal.Pane != "" {
		return
	}
	if window := launch.LastWindow(c.server.Mesh.Dir(), name); window.IsOpen() {
		c.launched.window = window
	}
}

// untoldRole returns the words about its role, unless the CLI has them among its instructions.
func (c *Client) untoldRole() string {
	window := c.window()
	if window.HasRole || c.launched.isRoleInInstructions {
		return ""
	}
	return launch.RoleText(window.Role)
}

// roleForInstructions returns the role of a client that has no better route for it than the handshake.
func (c *Client) roleForInstructions() string {
	known := clis.Hosts.ByClientName(c.bell.Name)
	hasHooks := known != nil && known.InterpretHook != nil && clis.Hosts.HookProblem(c.bell.Name) == ""
	if hasHooks && !known.Behavior.KeepsInstructions {
		return ""
	}
	c.launched.isRoleInInstructions = false // a client may shake hands twice
	role := c.untoldRole()
	c.launched.isRoleInInstructions = role != ""
	return role
}

// hasPrompt reports whether some signs show that a session has had a prompt.
func hasPrompt(signs []mesh.Sign) bool {
	return slices.ContainsFunc(signs, func(sign mesh.Sign) bool {
		return sign.Kind == mesh.PersonPrompted || sign.Kind == mesh.OtherwisePrompted || sign.Kind == mesh.TurnEnded
	})
}

// saveConversation is for a session that has had a prompt. It makes that the one which `up` resumes.
func (c *Client) saveConversation() {
	l := &c.launched
	window := c.window()
	l.hadName = l.hadName || window.Name != "" && window.Name == c.Name()
	if !l.hadName || c.identity.Resume == l.saved {
		return
	}
	if err := window.SaveConversation(c.server.Mesh.Dir(), c.host.CLI, c.identity.Resume); err != nil {
		c.server.Log.Warn().Err(err).Msg("this conversation will not be resumed")
		return
	}
	l.saved = c.identity.Resume
}
