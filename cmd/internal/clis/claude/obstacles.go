package claude

import (
	"os"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/setup"
)

// settingsFiles are the administrator's, the user's and the project's.
func settingsFiles() []string {
	return append(managedFiles(), userSettings(), ".claude/settings.json", ".claude/settings.local.json")
}

func managedFolder() string {
	return cli.ManagedFolder("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
}

// managedFiles has those first that win.
func managedFiles() []string {
	const profile = "com.anthropic.claudecode.plist"
	profiles := cli.SystemRoot + "/Library/Managed Preferences"
	dropIns := cli.FilesIn(filepath.Join(managedFolder(), "managed-settings.d"), "[^.]*.json")
	slices.Reverse(dropIns)
	return slices.Concat(
		[]string{filepath.Join(profiles, os.Getenv("USER"), profile), filepath.Join(profiles, profile)},
		dropIns,
		[]string{filepath.Join(managedFolder(), "managed-settings.json")},
	)
}

// managedLock returns the setting by which only the administrator may define "hooks" or "mcp", or "".
func managedLock(what string) string {
	const key = "strictPluginOnlyCustomization"
	locked, file := cli.Setting[any](managedFiles(), key)
	list, _ := locked.([]any)
	if locked == true || slices.Contains(list, any(what)) {
		return file + " sets " + key
	}
	return ""
}

// hooksTurnedOff returns the setting that keeps the user's hooks from running, or "".
func hooksTurnedOff() string {
	if only, file := cli.Setting[bool](managedFiles(), "allowManagedHooksOnly"); only {
		return file + " sets allowManagedHooksOnly"
	}
	return managedLock("hooks")
}

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	if exclusive := filepath.Join(managedFolder(), "managed-mcp.json"); cli.IsFile(exclusive) {
		if _, has := cli.Setting[any]([]string{exclusive}, "mcpServers", found.Name); has == "" {
			o.Stops(exclusive + " takes the place of your own list of servers")
		}
	}
	if lock := managedLock("mcp"); lock != "" {
		o.Stops(lock)
	}
	serverLists(o, found)
	if only, file := cli.Setting[bool](managedFiles(), "allowManagedPermissionRulesOnly"); only {
		o.Limits(file + " sets allowManagedPermissionRulesOnly" + setup.AsksForApproval)
	}
	o.Overruled(found.Name, settingsFiles())
	o.Limits(inbox().WhyClosed())
	o.Limits(setup.CallsOtherEntry("claude", hookList(), found))
}

// serverLists allows for the lists of all files being joined.
func serverLists(o *setup.Obstacles, found *setup.Entry) {
	type rule struct {
		Name    string `json:"serverName"`
		Command []any  `json:"serverCommand"`
	}
	matches := func(r rule) bool {
		return r.Name == found.Name || cli.JSONText(r.Command) == cli.JSONText(append([]any{found.Command}, found.Args...))
	}
	var allowed []rule
	var allowList string
	for _, name := range settingsFiles() {
		if denied, _ := cli.Setting[[]rule]([]string{name}, "deniedMcpServers"); slices.ContainsFunc(denied, matches) {
			o.Stops(name + " has " + found.Name + " in deniedMcpServers")
		}
		if rules, file := cli.Setting[[]rule]([]string{name}, "allowedMcpServers"); file != "" {
			allowed = append(allowed, rules...)
			allowList = file
		}
	}
	if allowList != "" && !slices.ContainsFunc(allowed, matches) {
		o.Stops(allowList + " leaves " + found.Name + " out of allowedMcpServers")
	}
}
