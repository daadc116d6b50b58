package pane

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
}

func (m *Manager) private() state.Store { return state.OfFolder(m.settings.Dir) }

// SaveCommand remembers a name's command for [Manager.LastCommand].
func (m *Manager) SaveCommand(name string, command Command) error {
	command.Time = time.Now()
	if err := m.private().Write(commandRecords, name, command); err != nil {
		return err
	}
	_ = m.sharedCommandFile(name).Remove() // most names have none
	return nil
}

// LastCommand returns false if none was saved, or its record is damaged.
func (m *Manager) LastCommand(name string) (Command, bool) {
	var command Command
	err := m.private().Read(commandRecords, name, &command)
	return command, err == nil && len(command.Args) > 0
}

// NamesRun lists the names that have a [Manager.LastCommand].
func (m *Manager) NamesRun() []string { return m.private().Names(commandRecords) }

// ForgetCommand undoes [Manager.SaveCommand].
func (m *Manager) ForgetCommand(name string) {
	// Most names have neither.
	_ = m.private().Remove(commandRecords, name)
	_ = m.sharedCommandFile(name).Remove()
}

func (m *Manager) sharedCommandFile(name string) confined.Path {
	return confined.Root(m.settings.Dir).Join("agents/" + name + ".command")
}

// UntrustedCommand returns what earlier versions saved in earshot's folder. Anyone may have written it: show it, and never run it.
func (m *Manager) UntrustedCommand(name string) (Command, bool) {
	var command Command
	content, err := m.sharedCommandFile(name).ReadFile()
	if err != nil || json.Unmarshal(content, &command) != nil {
		return Command{}, false
	}
	return command, len(command.Args) > 0
}
