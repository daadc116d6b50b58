package launch

import (
	"os"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
	"earshot/logs"
	"earshot/mesh"
	"earshot/tmuxctl"
)

// The kinds of the private records that hold a [Window] and a [Conversation].
const (
	windowRecords       = "windows"
	conversationRecords = "resumable"
)

// A Window is one start of a name's command, as the server of its CLI finds it: by the tmux pane.
// That reaches a session in a daemon, which gets no variable, and no session that merely takes the name.
type Window struct {
	// These are its [Command]'s.
	Name      string `json:"name"`
	PlainName string `json:"plain_name"`
	Dir       string `json:"dir"`
	Role      string `json:"role,omitempty"`
	// HasRole says that the CLI's arguments have the role, so that its server need not tell it.
	HasRole bool `json:"has_role,omitempty"`

	// These are filled in by [TakeOver]. Only while that process lives is the pane's id known to be this window's.
	Terminal mesh.Terminal `json:"terminal"`
	Launcher logs.Process  `json:"launcher"`
}

// open records that this process runs the window's command.
func (w Window) open(private state.Store) error {
	location, _ := tmuxctl.ParseLocation(os.Getenv("TMUX"), os.Getenv("TMUX_PANE"))
	w.Terminal = mesh.Terminal(location)
	w.Launcher = logs.Self()
	return private.Write(windowRecords, w.Name, w)
}

// IsOpen reports whether its command still runs.
func (w Window) IsOpen() bool { return w.Launcher.Liveness() == logs.Alive }

// LastWindow returns the window in which a name was last started for an earshot folder, or the zero value.
func LastWindow(folder, name string) (w Window) {
	_ = state.OfFolder(folder).Read(windowRecords, name, &w) // most names have none
	return w
}

// WindowAt returns the open window that is this terminal, or the zero value.
func WindowAt(folder string, terminal mesh.Terminal) Window {
	private := state.OfFolder(folder)
	for _, name := range private.Names(windowRecords) {
		var w Window
		if private.Read(windowRecords, name, &w) == nil && w.Terminal == terminal && w.IsOpen() {
			return w
		}
	}
	return Window{}
}

// RoleText is a role as a model is told it.
func RoleText(role string) string {
	if role == "" {
		return ""
	}
	return "The user has given you this role, for the whole session:\n" + role
}

// A Conversation is the last session in an agent's window that has had a prompt.
type Conversation struct {
	CLI string `json:"cli"`
	ID  string `json:"id"`
	// Role is the one that it had.
	Role string `json:"role,omitempty"`
}

// conversationKey has no name from the roster, which can change from one start to the next.
func conversationKey(plainName, dir string) string {
	return cli.ShortID(plainName + "\x00" + state.RealPath(dir))
}

// SaveConversation notes which session of a CLI the window has, for [Launcher.LastConversation].
func (w Window) SaveConversation(folder, cliName, id string) error {
	return state.OfFolder(folder).Write(conversationRecords, conversationKey(w.PlainName, w.Dir), Conversation{CLI: cliName, ID: id, Role: w.Role})
}

// LastConversation returns the zero value if a name has had none in this working folder.
func (l Launcher) LastConversation(plainName, dir string) (c Conversation) {
	_ = l.private().Read(conversationRecords, conversationKey(plainName, dir), &c)
	return c
}

// ForgetConversation undoes [Window.SaveConversation].
func (l Launcher) ForgetConversation(plainName, dir string) {
	_ = l.private().Remove(conversationRecords, conversationKey(plainName, dir)) // one that stays is only tried again
}
