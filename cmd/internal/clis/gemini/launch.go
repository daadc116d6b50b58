package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/host"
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

// onceResumed holds a bell until a resumed conversation is on the screen. Gemini takes a prompt
// before it has loaded that, and then puts the conversation in the place of the turn that has begun.
func onceResumed(read func(host.Screen) (string, error)) func(host.Screen) (string, error) {
	if !host.ParentHasOption("-r", "--resume") {
		return read
	}
	giveUp := time.Now().Add(30 * time.Second) // its last entry may be longer than the screen
	return func(s host.Screen) (string, error) {
		isEntry := func(line string) bool {
			return strings.HasPrefix(line, "✦") || strings.HasPrefix(line, " > ") || strings.HasPrefix(line, "│ ✓")
		}
		abovePrompt := s.Lines[:max(0, min(s.CursorY, len(s.Lines)))]
		if time.Now().Before(giveUp) && !slices.ContainsFunc(abovePrompt, isEntry) {
			return "", host.Busy("Gemini is loading its conversation; the bell rings after that")
		}
		return read(s)
	}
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
