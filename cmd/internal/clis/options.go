package clis

import (
	"slices"
	"strings"
)

// hasOption reports whether a command's arguments have any of these, with or without a value.
func hasOption(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return slices.Contains(options, option)
	})
}

// beginsWithOption is false for arguments that begin with a subcommand or a prompt, and true for none.
func beginsWithOption(args []string) bool { return len(args) == 0 || strings.HasPrefix(args[0], "-") }
