package state

import (
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/refusal"
)

// DefaultFolder is earshot's folder, unless EARSHOT_DIR names another.
const DefaultFolder = "~/.earshot"

// SettingsFile returns the path of the settings file, or "" if there is no home folder.
// It goes by that folder alone, since some CLIs hide other variables from their servers.
func SettingsFile() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".config", "earshot", "config.toml")
}

// Settings are this process's variables, and what the settings file held when it was read.
type Settings struct {
	// Fallbacks give values, by variable, to keys that have neither a variable nor a line.
	Fallbacks map[string]string
	// Mistakes are those of the file. Each line that has one is left out, and the others hold.
	Mistakes []Mistake

	lines map[*Key]line
}

// A Source is where a setting's value comes from.
type Source string

// The sources, of which the first that has a value wins.
const (
	FromVariable Source = "variable"
	FromFile     Source = "file"
	FromDefault  Source = "default"
)

// A Setting is a key's value, which is valid, and where that comes from.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source Source `json:"source"`
	// Variable is the one that gives the value, if one does.
	Variable string `json:"variable,omitempty"`
	// Line is the file's line for the key, if it has one.
	Line int `json:"line,omitempty"`
	// Hides is that line's value, if the variable gives another.
	Hides string `json:"hides,omitempty"`
}

// WithoutPassword is for showing a value that may be a URL. Models read what commands print, and people paste it.
func WithoutPassword(value string) string {
	address, err := url.Parse(value)
	if err != nil || address.User == nil {
		return value
	}
	return address.Redacted()
}

// Int returns the value of a key that is a count.
func (s Setting) Int() int {
	number, _ := strconv.Atoi(s.Value)
	return number
}

// Duration returns the value of a key that is a duration.
func (s Setting) Duration() time.Duration {
	length, _ := time.ParseDuration(s.Value)
	return length
}

// Current returns the key's setting as it is now. It reads the file each time.
func (k *Key) Current() Setting { return ReadSettings().Get(k) }

// Get passes over a variable that is empty or not valid.
func (s Settings) Get(key *Key) Setting {
	inFile, isInFile := s.lines[key]
	setting := Setting{Key: key.Name, Value: key.Default, Source: FromDefault, Line: inFile.number}
	if isInFile {
		setting.Value = inFile.value
		setting.Source = FromFile
	}
	given := s.variable(key)
	if given == "" {
		return setting
	}
	value, valid := key.cleanHere(given)
	if !valid {
		return setting
	}
	if value != inFile.value {
		setting.Hides = inFile.value
	}
	setting.Value = value
	setting.Source = FromVariable
	setting.Variable = key.Variable()
	return setting
}

// InFile returns the file's value for a key, or "".
func (s Settings) InFile(key *Key) string { return s.lines[key].value }

func (s Settings) variable(key *Key) string {
	value := strings.TrimSpace(os.Getenv(key.Variable()))
	if value == "" && s.InFile(key) == "" {
		return s.Fallbacks[key.Variable()]
	}
	return value
}

// CheckVariables refuses a variable that is not valid. A program is not checked, since a bad one must cost no message.
func (s Settings) CheckVariables() error {
	for _, key := range keys {
		given := s.variable(key)
		if given == "" || key == Notify {
			continue
		}
		if _, valid := key.cleanHere(given); !valid {
			return refusal.Errorf("%s=%q is not valid: %s, or unset it", key.Variable(), given, key.advice())
		}
	}
	return nil
}

// Chosen lists the settings that are not at their default, or that hide the file's value.
func (s Settings) Chosen() []Setting {
	chosen := []Setting{}
	for _, key := range keys {
		setting := s.Get(key)
		if setting.Value != key.Default || setting.Hides != "" {
			chosen = append(chosen, setting)
		}
	}
	return chosen
}

// InContainer reports whether the panes are left to a host, which is how a container is told apart.
func (s Settings) InContainer() bool { return s.Get(Tmux).Value == "host" }

// Variables returns the values that come from variables, by variable. A process that is given
// these has the same settings, and still follows the file in all others.
func (s Settings) Variables() map[string]string {
	variables := map[string]string{}
	for _, key := range keys {
		if setting := s.Get(key); setting.Source == FromVariable {
			variables[setting.Variable] = setting.Value
		}
	}
	return variables
}
