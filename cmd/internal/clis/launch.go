package clis

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/state"
)

// A launch is how a CLI starts earshot's server. All CLIs spell it alike.
type launch struct {
	Command string    `json:"command"`
	Args    []string  `json:"args"`
	Env     variables `json:"env,omitempty"`
}

// newLaunch records where agents meet, since several CLIs hide the environment from their servers.
func newLaunch(chosen choices) launch { return launch{}.updated(chosen) }

// updated is newLaunch, but keeps the options and other variables that the user added.
func (old launch) updated(chosen choices) launch {
	current := launch{Command: chosen.binary, Args: []string{"mcp"}, Env: variables{}}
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
	maps.Copy(current.Env, chosen.settings)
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
	return key == "EARSHOT_DIR" || key == "TMUX_TMPDIR" || find(func(c *cli) bool { return slices.Contains(c.homeVariables, key) }) != nil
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

// variables are an entry's environment.
type variables map[string]string

// UnmarshalJSON also takes numbers and booleans, which people write in YAML without quotes.
func (v *variables) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*v = variables{}
	for key, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*v)[key] = text
	}
	return nil
}

// jsonText encodes a value that is known to have an encoding.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// indentedJSON is jsonText for a whole file, which a person may read.
func indentedJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value)
	return text.String()
}
