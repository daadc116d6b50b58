// Package adapter has the type in which each CLI's package describes it. The list of them is in package clis.
package adapter

import (
	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// A CLI is all that earshot knows of one agent CLI. Only a name, a title and a server to set up are required.
type CLI struct {
	Info *cli.Info
	// These three leave out the Info, which package clis fills in.
	Setup setup.CLI
	Host  host.CLI
	Ask   ask.CLI
	// WithName adjusts its arguments under `earshot run`, if it does not pass EARSHOT_NAME on to its servers.
	WithName func(args []string, name string) NamedCommand
	Launch   Launch
}

// A NamedCommand is what a program is started with, so that the earshot server of its CLI gets a name.
type NamedCommand struct {
	Args []string
	Env  []string // to add, as KEY=VALUE
}

// NamedByVariable is how most CLIs get a name.
func NamedByVariable(args []string, name string) NamedCommand {
	return NamedCommand{Args: args, Env: []string{"EARSHOT_NAME=" + name}}
}
