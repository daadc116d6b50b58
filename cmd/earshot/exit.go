package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/team"
	"earshot/mesh"
)

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitRefused
	exitTimedOut
	exitJobFailed
)

// An exitError ends the program with its code, and its message if it has one.
type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }

func exitCode(err error) int {
	if exit, hasCode := errors.AsType[exitError](err); hasCode {
		return exit.code
	}
	if _, isStuck := errors.AsType[team.StuckError](err); isStuck {
		return exitTimedOut
	}
	if errors.Is(err, mesh.ErrRefused) {
		return exitRefused
	}
	return exitFailed
}

// failure is an error as --json prints it.
type failure struct {
	Error    string `json:"error"`
	ExitCode int    `json:"exit_code"`
}

// printError uses stderr with --json too, since stdout may already hold a result, such as that of a wait that ran out.
func (a *app) printError(err error) {
	message := strings.TrimSpace(err.Error())
	if message != "" { // or else the result has said it all
		a.complain(message, failure{Error: message, ExitCode: exitCode(err)})
	}
}

// usageError adds the remedies to an error in the command line.
func usageError(command *cobra.Command, err error) error {
	takesArguments := strings.Contains(command.Use, " ")
	if takesArguments && isUnknownFlag(err) {
		err = fmt.Errorf("%w\nIf that is not meant as earshot's flag, put -- before it and after any flags, as in: earshot send bob -- \"- item\"", err)
	}
	return refusal.Errorf("%v\nUsage: %s\nSee `%s --help`", err, command.UseLine(), command.CommandPath())
}

func isUnknownFlag(err error) bool {
	_, unknown := errors.AsType[*pflag.NotExistError](err)
	_, malformed := errors.AsType[*pflag.InvalidSyntaxError](err)
	return unknown || malformed
}

// asksForJSON finds --json in a command line whose parsing may have stopped before it.
func asksForJSON(args []string) bool {
	asks := false
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if arg == "--json" {
			asks = true
		} else if value, found := strings.CutPrefix(arg, "--json="); found {
			asks, _ = strconv.ParseBool(value)
		}
	}
	return asks
}
