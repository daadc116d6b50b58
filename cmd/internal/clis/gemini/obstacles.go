package gemini

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

// settingsFiles has those first that win.
func settingsFiles() []string {
	managed := cli.ManagedFolder("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
	return []string{
		cli.EnvOr("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(managed, "settings.json")),
		userSettings(),
		cli.EnvOr("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", filepath.Join(managed, "system-defaults.json")),
	}
}

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	files := settingsFiles()
	o.StopsUnlessListed(found.Name, files, "mcp", "allowed")
	o.StopsIfListed(found.Name, files, "mcp", "excluded")
	switches := []string{filepath.Join(configDir(), "mcp-server-enablement.json")} // which `gemini mcp disable` writes
	if on, file := cli.Setting[bool](switches, strings.ToLower(found.Name), "enabled"); file != "" && !on {
		o.Stops(file + " turns " + found.Name + " off")
	}
	o.HidesTools(serverStep(), found.Name, "includeTools", "excludeTools")

	hasPolicy := func(name string) bool {
		return configfile.Same(cli.InHome(name), approvalsFile()) || configfile.Same(cli.InHome(name), filepath.Dir(approvalsFile()))
	}
	if paths, file := cli.Setting[[]string](files, "policyPaths"); len(paths) > 0 && !slices.ContainsFunc(paths, hasPolicy) {
		o.Limits("policyPaths in " + file + " keeps it from reading earshot's approvals" + setup.AsksForApproval + ": add " + approvalsFile() + " there")
	}

	if hidden, file := cli.Setting[bool](files, "ui", "hideWindowTitle"); hidden {
		o.Limits(file + " sets ui.hideWindowTitle, and without the title mail cannot wake it")
	}
	if dynamic, file := cli.Setting[bool](files, "ui", "dynamicWindowTitle"); file != "" && !dynamic {
		o.Limits(file + " turns ui.dynamicWindowTitle off, and without the title mail cannot wake it")
	}

	if cause := setup.WholeSandbox("GEMINI_SANDBOX", files); cause != "" {
		o.Sandboxed(found, cause, sandboxFolders(files),
			"for macOS's Seatbelt, add that to tools.sandboxAllowedPaths. A container needs it and earshot's program in SANDBOX_MOUNTS")
	}
}

// sandboxFolders counts the allowed paths only where Seatbelt is the default, since a container may only read them.
func sandboxFolders(files []string) []string {
	folders := setup.SandboxMounts()
	if runtime.GOOS == "darwin" {
		listed, _ := cli.Setting[[]string](files, "tools", "sandboxAllowedPaths")
		inObject, _ := cli.Setting[[]string](files, "tools", "sandbox", "allowedPaths")
		folders = slices.Concat(folders, listed, inObject)
	}
	return folders
}
