package opencode

import (
	"earshot/cmd/internal/clis/adapter"
)

func launch() adapter.Launch {
	return adapter.Launch{Resuming: resuming, Gone: []string{"Session not found"}}
}

// resuming keeps an operand, which is a folder or a subcommand such as attach.
func resuming(args []string, session string) []string {
	syntax := adapter.Syntax{
		Switches:      "-c --continue --fork --cloud-fork",
		Once:          "-c --continue -s --session --fork --cloud-fork --prompt",
		KeepsOperands: true,
	}
	return append(syntax.Lasting(args), "--session", session)
}
