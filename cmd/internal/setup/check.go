package setup

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/state"
)

// A Registration says whether an installed CLI will start earshot.
// Only the user's own settings are read, not a project's.
type Registration struct {
	CLI        string `json:"cli"`
	File       string `json:"file"`
	Registered bool   `json:"registered"`
	// Command is empty for an entry that has a URL.
	Command       string `json:"command,omitempty"`
	CommandExists bool   `json:"command_exists"`
	// Problem is empty if all is well, and otherwise names the remedy.
	Problem string `json:"problem,omitempty"`
	// Missing lists what it works without, each with its remedy.
	Missing []string `json:"missing,omitempty"`
}

// Registrations examines each installed CLI.
func (all CLIs) Registrations() []Registration {
	registrations := []Registration{}
	for _, c := range all {
		if c.IsInstalled() {
			registrations = append(registrations, c.Registration())
		}
	}
	return registrations
}

// Registration examines one CLI.
func (c *CLI) Registration() Registration {
	r := Registration{CLI: c.Name, File: c.Server().Change().File}
	remedy := "run `earshot setup " + c.Name + "`"
	found, err := EntryOf(c.Server())
	if err != nil {
		r.Problem = fmt.Sprintf("cannot read %s: %v", r.File, err)
		return r
	}
	if found == nil {
		r.Problem = "earshot is not registered: " + remedy
		return r
	}
	r.Registered = true
	if found.IsOverHTTP() {
		return r
	}
	r.Command = found.Command
	in := c.obstaclesTo(found)
	r.Problem = strings.Join(in.fatal, ". ")
	r.Missing = append(in.partial, c.missing(found)...)
	// Several CLIs expand variables in a command.
	r.CommandExists = cli.CanRun(found.Command) || cli.CanRun(os.ExpandEnv(found.Command))
	if !r.CommandExists {
		r.Problem = fmt.Sprintf("earshot is registered, but its command %s is gone: %s", found.Command, remedy)
	}
	return r
}

func (c *CLI) missing(found *Entry) []string {
	var missing []string
	if c.GetsAutoName && found.Env[autoNameVariable] == "" {
		missing = append(missing, "its sessions get no name until they join: run `earshot setup "+c.Name+" --auto-name`")
	}
	theirs, ours := folderOf(found.Env["EARSHOT_DIR"]), folderOf(os.Getenv("EARSHOT_DIR"))
	if !configfile.Same(theirs, ours) && !strings.ContainsAny(theirs, "${") { // which the CLI expands
		missing = append(missing, fmt.Sprintf("it was set up for the mail in %s, but this shell uses %s: set EARSHOT_DIR to the first, or run `earshot setup %s`", theirs, ours, c.Name))
	}
	missing = append(missing, describeOwnSettings(c.settingsInEntry())...)
	for _, examine := range []func() string{c.HookProblem, c.Advice} {
		if examine == nil {
			continue
		}
		if finding := examine(); finding != "" {
			missing = append(missing, finding)
		}
	}
	return slices.Compact(missing)
}

// folderOf returns the folder that a value of EARSHOT_DIR means.
func folderOf(variable string) string {
	path, _ := state.ExpandHome(cmp.Or(strings.TrimSpace(variable), state.DefaultFolder)) // without a home, no CLI is found
	return state.RealPath(path)
}

// EntryOf returns earshot's entry in a CLI's settings, or nil.
func EntryOf(server ServerStep) (*Entry, error) {
	file, err := configfile.Load(server.Change().File)
	if err != nil {
		return nil, err
	}
	return server.Registered(file)
}
