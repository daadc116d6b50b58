package gemini

import (
	"path/filepath"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/state"
)

func launch() adapter.Launch {
	return adapter.Launch{
		Resuming:   resuming,
		Gone:       []string{"No previous sessions found", "Invalid session identifier"},
		Questions:  []adapter.Question{adapter.AsksForTrust("Do you trust the files")},
		InWorktree: inWorktree,
	}
}

func resuming(args []string, session string) []string {
	syntax := adapter.Syntax{
		Switches: "-d --debug --skip-trust -s --sandbox -y --yolo --screen-reader --raw-output --accept-raw-output-risk",
		Lists:    "--policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories",
		Once:     "-r --resume --session-id --session-file -i --prompt-interactive",
	}
	return slices.Concat([]string{"--resume", session}, syntax.Lasting(args))
}

func inWorktree(w adapter.Worktree) string {
	if asks, file := cli.Setting[bool](settingsFiles(), "security", "folderTrust", "enabled"); file != "" && !asks {
		return ""
	}
	rules := cli.EnvOr("GEMINI_CLI_TRUSTED_FOLDERS_PATH", filepath.Join(configDir(), "trustedFolders.json"))
	for folder, rule := range cli.SettingIn[map[string]string](rules) {
		if rule == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if rule != "DO_NOT_TRUST" && state.Contains(folder, w.Path) {
			return ""
		}
	}
	return "Gemini CLI asks whether to trust a worktree. In its window, \"Trust parent folder\" covers all of them in " + filepath.Dir(w.Path) + "."
}
