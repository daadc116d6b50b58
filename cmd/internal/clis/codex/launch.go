package codex

import (
	"path/filepath"
	"slices"

	"earshot/cmd/internal/clis/adapter"
)

// launch has no option for the role, since -c and -p would take Codex off its daemon.
func launch() adapter.Launch {
	return adapter.Launch{
		Resuming:   resuming,
		Gone:       []string{"No saved session found", "no rollout found"},
		Questions:  []adapter.Question{{Words: "Hooks need review", Subject: "whether to trust earshot's hooks"}, adapter.AsksForTrust("Trust this folder?")},
		InWorktree: inWorktree,
	}
}

func resuming(args []string, session string) []string {
	syntax := adapter.Syntax{
		Switches: `--all --last --include-non-interactive --strict-config --oss --approve-for-me --full-auto --yolo --search --worktree
			--dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --no-alt-screen --no-daemon`,
		Lists: "-i --image",
		Once:  "--all --last --include-non-interactive --worktree -i --image",
	}
	return slices.Concat([]string{"resume", session}, syntax.Lasting(args))
}

func inWorktree(w adapter.Worktree) string {
	if !w.IsNew {
		return ""
	}
	return "Codex's sandbox cannot write to the repository's git folder, so it asks before each commit. To allow those, put " +
		`prefix_rule(pattern=["git", ["add", "commit"]], decision="allow") into ` + filepath.Join(configDir(), "rules", "default.rules") +
		". They then run outside the sandbox, with git's hooks."
}
