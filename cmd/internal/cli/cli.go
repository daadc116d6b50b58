// Package cli has what the packages setup, host and ask all need of an agent CLI:
// its names, its program, and the reading of its settings, folders and arguments.
package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/state"
)

// An Info is what setup, host and ask all need to know of one agent CLI.
type Info struct {
	Name  string // as people type it, and as the roster shows it
	Title string
	// Programs are its names on the PATH, if not just its name.
	Programs []string
	// Locate finds an installation that is preferred to the PATH's.
	Locate func() string
	// HomeVariables say where it keeps its state. Setup records them in every
	// CLI's entry, since any earshot server may have to run this CLI.
	HomeVariables []string
	// SessionVariables let a session's children reach it. Programs that earshot starts do not get them.
	SessionVariables []string
	// HookProblem says why its hooks do not run, or is "" if all is well.
	HookProblem func() string
	// ProgramKey is the setting that chooses its program. [Info.Define] makes it.
	ProgramKey *state.Key
}

// defined is needed where one CLI has to allow for the variables of all.
var defined []*Info

// Define makes the CLI's setting and its variables known. Only package clis calls it, as the program starts.
func (c *Info) Define() {
	if c.Programs == nil {
		c.Programs = []string{c.Name}
	}
	c.ProgramKey = state.DefineProgram(c.Name)
	defined = append(defined, c)
}

// IsCalled accepts "claude" as well as " Claude Code" and "claude-code", and a program's name such as "cn".
func (c *Info) IsCalled(name string) bool {
	name = strings.ToLower(strings.TrimSpace(name))
	title := strings.ReplaceAll(name, "-", " ")
	return name == c.Name || strings.EqualFold(title, c.Title) || slices.Contains(c.Programs, name)
}

// IsHomeVariable reports whether a variable says where some CLI keeps its state.
func IsHomeVariable(key string) bool {
	return slices.ContainsFunc(defined, func(c *Info) bool { return slices.Contains(c.HomeVariables, key) })
}

// Find returns the first CLI of a list that matches, or nil.
func Find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// ProgramName turns a path such as /opt/Codex.cmd into "codex".
func ProgramName(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}
