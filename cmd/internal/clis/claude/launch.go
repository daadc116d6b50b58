package claude

import (
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
)

func launch() adapter.Launch {
	return adapter.Launch{
		WithRole:  withRole,
		Resuming:  resuming,
		Gone:      []string{"No conversation found"},
		Questions: []adapter.Question{adapter.AsksForTrust("Yes, I trust this")},
	}
}

// withRole leaves alone a text that the user appends, since Claude Code takes only one.
func withRole(args []string, text string) []string {
	if cli.HasOption(args, "--append-system-prompt", "--append-system-prompt-file") {
		return nil
	}
	return slices.Concat([]string{"--append-system-prompt", text}, args)
}

func resuming(args []string, session string) []string {
	syntax := adapter.Syntax{
		Switches: `--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome --no-chrome
			-c --continue --dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections
			--fork-session --ide --restricted --safe-mode --strict-mcp-config --tmux --verbose`,
		Lists: "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools " +
			"--channels --dangerously-load-development-channels",
		Once: "-c --continue -r --resume --session-id --fork-session --from-pr --teleport",
	}
	return slices.Concat([]string{"--resume", session}, syntax.Lasting(args))
}
