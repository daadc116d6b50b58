package setup

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
)

// SandboxMounts returns the folders that a container may write to, from a list of FROM:TO:OPTIONS.
func SandboxMounts() []string {
	var folders []string
	for mount := range strings.SplitSeq(os.Getenv("SANDBOX_MOUNTS"), ",") {
		if from, rest, _ := strings.Cut(strings.TrimSpace(mount), ":"); strings.HasSuffix(rest, ":rw") {
			folders = append(folders, from)
		}
	}
	return folders
}

// WholeSandbox returns the setting with which Gemini CLI or Qwen Code starts itself anew in a sandbox, or "".
func WholeSandbox(variable string, files []string) string {
	switch strings.ToLower(strings.TrimSpace(os.Getenv(variable))) {
	case "":
	case "0", "false":
		return ""
	default:
		return variable
	}
	sandbox, file := cli.Setting[any](files, "tools", "sandbox")
	if fields, isObject := sandbox.(map[string]any); isObject {
		sandbox = fields["enabled"]
	}
	if slices.Contains([]any{nil, false, "", "0", "false"}, sandbox) {
		return ""
	}
	return "tools.sandbox in " + file
}

// Sandboxed is for a sandbox that holds the CLI's MCP servers too, and lets them write only to the given folders.
func (o *Obstacles) Sandboxed(found *Entry, setting string, writable []string, remedy string) {
	folder := cmp.Or(found.Env["EARSHOT_DIR"], cli.Home(".earshot"))
	reaches := func(granted string) bool {
		return state.Contains(cli.InHome(strings.TrimRight(granted, "*")), cli.InHome(folder))
	}
	if !slices.ContainsFunc(writable, reaches) {
		o.fatal = append(o.fatal, fmt.Sprintf("%s puts earshot's server into a sandbox, which has not been opened to %s: %s", setting, folder, remedy))
	}
}
