// Package clis holds what earshot knows about agent CLIs: how to register with
// each ([Setup]), how to wake it ([Identify]) and how to run it once for an
// answer ([Ask]).
//
// Each CLI is one file that adds itself with support. When to ring is not
// decided here but in mesh: a route only carries a bell.
package clis

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A cli describes one agent CLI. Only name, title and register are required.
type cli struct {
	name   string // as people type it, and as the roster shows it
	title  string
	client string // what it calls itself in MCP
	// programs are its names on the PATH, if not just name.
	programs []string
	// locate finds an installation that is preferred to the PATH's.
	locate func() string
	// private lists the variables by which one session's children can reach it.
	private []string

	behavior func() Behavior
	register func(*installer) error
	host     func(Client) Host
	oneShot  func(*run) error
	named    func(args []string, name string) []string
}

var supported []*cli

func support(c *cli) {
	if c.programs == nil {
		c.programs = []string{c.name}
	}
	supported = append(supported, c)
}

func find(match func(*cli) bool) *cli {
	if i := slices.IndexFunc(supported, match); i >= 0 {
		return supported[i]
	}
	return nil
}

// lookup accepts "claude" as well as " Claude Code" and "claude-code".
func lookup(name string) *cli {
	name = strings.ReplaceAll(strings.TrimSpace(name), "-", " ")
	return find(func(c *cli) bool { return strings.EqualFold(name, c.name) || strings.EqualFold(name, c.title) })
}

func names(match func(*cli) bool) (list []string) {
	for _, c := range supported {
		if match(c) {
			list = append(list, c.name)
		}
	}
	return list
}

// Names lists the CLIs that Setup knows.
func Names() []string { return names(func(*cli) bool { return true }) }

// Askable lists the CLIs that Ask can run.
func Askable() []string { return names(func(c *cli) bool { return c.oneShot != nil }) }

// Named adjusts a command that runs with EARSHOT_NAME set, so that the earshot
// server of its CLI gets that name. Most CLIs pass the variable on by themselves.
func Named(argv []string, name string) []string {
	if len(argv) == 0 {
		return argv
	}
	program := strings.ToLower(strings.TrimSuffix(filepath.Base(argv[0]), filepath.Ext(argv[0])))
	c := find(func(c *cli) bool { return c.named != nil && slices.Contains(c.programs, program) })
	if c == nil {
		return argv
	}
	return append(argv[:1:1], c.named(argv[1:], name)...)
}

// settingsDir returns the folder that a variable names, or else one in the user's home.
func settingsDir(variable, inHome string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // Setup refuses to run without one
	return filepath.Join(home, inHome)
}
