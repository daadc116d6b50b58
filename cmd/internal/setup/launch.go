package setup

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
)

// A Launch is how a CLI starts earshot's server. All CLIs spell it alike.
type Launch struct {
	Command string    `json:"command"`
	Args    []string  `json:"args"`
	Env     Variables `json:"env,omitempty"`
}

// NewLaunch records where agents meet, since several CLIs hide the environment from their servers.
func NewLaunch(chosen Choices) Launch { return Launch{}.Updated(chosen) }

// Updated is NewLaunch, but keeps the options and other variables that the user added.
func (old Launch) Updated(chosen Choices) Launch {
	current := Launch{Command: chosen.Binary, Args: []string{"mcp"}, Env: Variables{}}
	if len(old.Args) > 0 && old.Args[0] == "mcp" {
		current.Args = old.Args
	}
	maps.Copy(current.Env, old.Env)
	// Where agents meet always follows this shell, or they would miss each other.
	maps.DeleteFunc(current.Env, func(key, _ string) bool { return isLocationVariable(key) })
	for _, pair := range os.Environ() {
		key, value, _ := strings.Cut(pair, "=")
		if value != "" && isLocationVariable(key) {
			current.Env[key] = absolute(value)
		}
	}
	for _, key := range state.Keys() {
		delete(current.Env, key.Variable())
	}
	maps.Copy(current.Env, chosen.Settings)
	if chosen.autoName {
		current.Env[autoNameVariable] = cmp.Or(old.Env[autoNameVariable], "1")
	} else {
		delete(current.Env, autoNameVariable)
	}
	return current
}

const autoNameVariable = "EARSHOT_AUTO_NAME"

// isLocationVariable tells the variables that name a folder and are no key of the settings file.
func isLocationVariable(key string) bool {
	return key == "EARSHOT_DIR" || key == "TMUX_TMPDIR" || cli.IsHomeVariable(key)
}

// absolute resolves a relative path, since the server starts in another folder.
func absolute(value string) string {
	if strings.HasPrefix(value, "~") || strings.HasPrefix(value, "/") {
		return value
	}
	path, err := filepath.Abs(value)
	if err != nil {
		return value
	}
	return path
}

// Variables are an entry's environment.
type Variables map[string]string

// UnmarshalJSON also takes numbers and booleans, which people write in YAML without quotes.
func (v *Variables) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*v = Variables{}
	for key, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*v)[key] = text
	}
	return nil
}
