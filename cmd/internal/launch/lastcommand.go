package launch

import (
	"encoding/json"
	"path/filepath"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
	"earshot/logs/confined"
)

// commandRecords is the kind of the private records that hold each name's [Command].
const commandRecords = "commands"

// memberRecords holds those of one team again, by plain name, since a name can pass to another project.
func memberRecords(team string) string { return filepath.Join("members", cli.ShortID(team)) }

// A Command is what a name was last run with, as the person gave it. It has no environment, which holds keys.
type Command struct {
	// Name is on the roster, where it may have a suffix or a number while another project has PlainName.
	Name      string `json:"name"`
	PlainName string `json:"plain_name"`

	Args []string `json:"args"`
	Dir  string   `json:"dir"`
	Role string   `json:"role,omitempty"`
	// About and Groups are for the roster.
	About  string   `json:"about,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Worktree is the agent's own checkout, in which Dir lies, and Setup runs there while that is new.
	Worktree string   `json:"worktree,omitempty"`
	Setup    []string `json:"setup,omitempty"`
	// Includes is the .worktreeinclude that was agreed to with the team's file.
	Includes string `json:"includes,omitempty"`
	// Team is the key of the place for which it was started.
	Team string `json:"team,omitempty"`
	// IsFromFile says that it came from the team's file, and not from `earshot run`.
	IsFromFile bool `json:"from_file,omitempty"`
	// FileDigest tells the form that this file had.
	FileDigest string `json:"file_digest,omitempty"`
}

func (l Launcher) private() state.Store { return state.OfFolder(l.Settings.Dir) }

// SaveCommand remembers a command for [Launcher.LastCommand] and [Launcher.LastCommandIn].
func (l Launcher) SaveCommand(command Command) error {
	if err := l.private().Write(commandRecords, command.Name, command); err != nil {
		return err
	}
	_ = l.sharedCommandFile(command.Name).Remove() // most names have none
	return l.private().Write(memberRecords(command.Team), command.PlainName, command)
}

// LastCommand returns false if none was saved, or its record is damaged.
func (l Launcher) LastCommand(name string) (Command, bool) {
	return l.readCommand(commandRecords, name)
}

// LastCommandIn returns what a team last ran under a plain name.
func (l Launcher) LastCommandIn(team, plainName string) (Command, bool) {
	return l.readCommand(memberRecords(team), plainName)
}

func (l Launcher) readCommand(kind, name string) (Command, bool) {
	var command Command
	err := l.private().Read(kind, name, &command)
	return command, err == nil && len(command.Args) > 0
}

// NamesRun lists the names that have a [Launcher.LastCommand].
func (l Launcher) NamesRun() []string { return l.private().Names(commandRecords) }

// NamesRunIn lists the plain names that have a [Launcher.LastCommandIn] a team.
func (l Launcher) NamesRunIn(team string) []string { return l.private().Names(memberRecords(team)) }

// ForgetCommand undoes [Launcher.SaveCommand].
func (l Launcher) ForgetCommand(name string) {
	command, _ := l.LastCommand(name)
	if latest, _ := l.LastCommandIn(command.Team, command.PlainName); latest.Name == name {
		l.ForgetConversation(command.PlainName, command.Dir)
		_ = l.private().Remove(memberRecords(command.Team), command.PlainName) // as below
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
