package pane

import (
	"encoding/json"
	"os"
	"path/filepath"

	"earshot/logs"
)

// A Command is what a name was last run with, as the person gave it. It has no environment, which holds keys.
type Command struct {
	Args []string `json:"args"`
	Dir  string   `json:"dir"`
}

func (m *Manager) commandFile(name string) string {
	return filepath.Join(m.settings.Dir, "agents", name+".command")
}

// SaveCommand remembers a name's command for [Manager.LastCommand].
func (m *Manager) SaveCommand(name string, command Command) error {
	return os.WriteFile(m.commandFile(name), logs.Encode(command), 0o600)
}

// LastCommand returns false if none was saved, or its file is damaged.
func (m *Manager) LastCommand(name string) (Command, bool) {
	var command Command
	content, err := os.ReadFile(m.commandFile(name))
	if err != nil || json.Unmarshal(content, &command) != nil {
		return Command{}, false
	}
	return command, len(command.Args) > 0
}

// ForgetCommand undoes [Manager.SaveCommand].
func (m *Manager) ForgetCommand(name string) {
	_ = os.Remove(m.commandFile(name)) // most names have none
}
