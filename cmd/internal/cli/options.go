package cli

import (
	"slices"
	"strings"
)

// HasOption reports whether a command's arguments have any of these, with or without a value.
func HasOption(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return slices.Contains(options, option)
	})
}

// BeginsWithOption is false for arguments that begin with a subcommand or a prompt, and true for none.
func BeginsWithOption(args []string) bool { return len(args) == 0 || strings.HasPrefix(args[0], "-") }

// Operands returns the arguments that are neither options nor the values of the given ones.
func Operands(args, optionsWithValues []string) (operands []string) {
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(optionsWithValues, args[i-1])
		if !isValue && !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
		}
	}
	return operands
}
