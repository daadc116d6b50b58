package clis

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// geminiSettingsFiles has those first that win.
func geminiSettingsFiles() []string {
	managed := managedFolder("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	return []string{
		envOr("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(managed, "settings.json")),
		geminiSettings(),
		envOr("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", filepath.Join(managed, "system-defaults.json")),
	}
}

func geminiObstacles(o *obstacles, found *entry) {
	files := geminiSettingsFiles()
	o.stopsUnlessListed(found.name, files, "mcp", "allowed")
	o.stopsIfListed(found.name, files, "mcp", "excluded")
	switches := []string{filepath.Join(geminiDir(), "mcp-server-enablement.json")} // which `gemini mcp disable` writes
	if on, file := setting[bool](switches, strings.ToLower(found.name), "enabled"); file != "" && !on {
		o.stops(file + " turns " + found.name + " off")
	}
	o.hidesTools(geminiServer(), found.name, "includeTools", "excludeTools")

	hasPolicy := func(name string) bool {
		return configfile.Same(inHome(name), geminiPolicy()) || configfile.Same(inHome(name), filepath.Dir(geminiPolicy()))
	}
	if paths, file := setting[[]string](files, "policyPaths"); len(paths) > 0 && !slices.ContainsFunc(paths, hasPolicy) {
		o.limits("policyPaths in " + file + " keeps it from reading earshot's approvals" + asksForApproval + ": add " + geminiPolicy() + " there")
	}

	if hidden, file := setting[bool](files, "ui", "hideWindowTitle"); hidden {
		o.limits(file + " sets ui.hideWindowTitle, and without the title mail cannot wake it")
	}
	if dynamic, file := setting[bool](files, "ui", "dynamicWindowTitle"); file != "" && !dynamic {
		o.limits(file + " turns ui.dynamicWindowTitle off, and without the title mail cannot wake it")
	}

	if cause := wholeSandbox("GEMINI_SANDBOX", files); cause != "" {
		o.sandboxed(found, cause, geminiSandboxFolders(files),
			"for macOS's Seatbelt, add that to tools.sandboxAllowedPaths. A container needs it and earshot's program in SANDBOX_MOUNTS")
	}
}

// geminiSandboxFolders counts the allowed paths only where Seatbelt is the default, since a container may only read them.
func geminiSandboxFolders(files []string) []string {
	folders := sandboxMounts()
	if runtime.GOOS == "darwin" {
		listed, _ := setting[[]string](files, "tools", "sandboxAllowedPaths")
		inObject, _ := setting[[]string](files, "tools", "sandbox", "allowedPaths")
		folders = slices.Concat(folders, listed, inObject)
	}
	return folders
}

// sandboxMounts returns the folders that a container may write to, from a list of FROM:TO:OPTIONS.
func sandboxMounts() []string {
	var folders []string
	for mount := range strings.SplitSeq(os.Getenv("SANDBOX_MOUNTS"), ",") {
		if from, rest, _ := strings.Cut(strings.TrimSpace(mount), ":"); strings.HasSuffix(rest, ":rw") {
			folders = append(folders, from)
		}
	}
	return folders
}

// wholeSandbox returns the setting with which Gemini CLI or Qwen Code starts itself anew in a sandbox, or "".
func wholeSandbox(variable string, files []string) string {
	switch strings.ToLower(strings.TrimSpace(os.Getenv(variable))) {
	case "":
	case "0", "false":
		return ""
	default:
		return variable
	}
	sandbox, file := setting[any](files, "tools", "sandbox")
	if fields, isObject := sandbox.(map[string]any); isObject {
		sandbox = fields["enabled"]
	}
	if slices.Contains([]any{nil, false, "", "0", "false"}, sandbox) {
		return ""
	}
	return "tools.sandbox in " + file
}
