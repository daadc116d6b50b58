package launch

import (
	"encoding/json"
	"time"

	"earshot/cmd/internal/state"
	"earshot/logs/confined"
)

// commandRecords is the kind of the private records that hold a [Command].
const commandRecords = "commands"

// A Command is what a name was last run with, as the person gave it. It has no environment, which holds keys.
type Command struct {
	Args []string  `json:"args"`
	Dir  string    `json:"dir"`
	Time time.Time `json:"time,omitzero"`
	Role string    `json:"role,omitempty"`
	// About and Groups are for the roster.
	About  string   `json:"about,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Worktree is the agent's own checkout, in which Dir lies, and Setup runs there while that is new.
	Worktree string   `json:"worktree,omitempty"`
	Setup    []string `json:"setup,omitempty"`
	// Team is the git folder of the repository for which it was started or, outside one, the working folder.
	Team string `json:"team,omitempty"`
	// IsFromFile says that it came from the team's file, and not from `earshot run`.
	IsFromFile bool `json:"from_file,omitempty"`
}

func (l Launcher) private() state.Store { return state.OfFolder(l.Settings.Dir) }

// SaveCommand remembers a name's command for [Launcher.LastCommand].
func (l Launcher) SaveCommand(name string, command Command) error {
	command.Time = time.Now()
	if err := l.private().Write(commandRecords, name, command); err != nil {
		return err
	}
	_ = l.sharedCommandFile(name).Remove() // most names have none
	return nil
}

// LastCommand returns false if none was saved, or its record is damaged.
func (l Launcher) LastCommand(name string) (Command, bool) {
	var command Command
	err := l.private().Read(commandRecords, name, &command)
	return command, err == nil && len(command.Args) > 0
}

// NamesRun lists the names that have a [Launcher.LastCommand].
func (l Launcher) NamesRun() []string { return l.private().Names(commandRecords) }

// ForgetCommand undoes [Launcher.SaveCommand].
func (l Launcher) ForgetCommand(name string) {
	if command, found := l.LastCommand(name); found {
		l.ForgetConversation(name, command.Dir)
	}
	// Most names have none of these.
	_ = l.private().Remove(windowRecords, name)
	_ = l.private().Remove(commandRecords, name)
	_ = l.sharedCommandFile(name).Remove()
}

func (l Launcher) sharedCommandFile(name string) confined.Path {
	return confined.Root(l.Settings.Dir).Join("agents/" + name + ".command")
}

// UntrustedCommand returns what earlier versions saved in earshot's folder. Anyone may have written it: show it, and never run it.
func (l Launcher) UntrustedCommand(name string) (Command, bool) {
	var command Command
	content, err := l.sharedCommandFile(name).ReadFile()
	if err != nil || json.Unmarshal(content, &command) != nil {
		return Command{}, false
	}
	return command, len(command.Args) > 0
}
