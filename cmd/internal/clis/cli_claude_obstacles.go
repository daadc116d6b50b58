package clis

import (
	"os"
	"path/filepath"
	"slices"
)

// claudeSettingsFiles are the administrator's, the user's and the project's.
func claudeSettingsFiles() []string {
	return append(claudeManagedFiles(), claudeSettings(), ".claude/settings.json", ".claude/settings.local.json")
}

func claudeManagedFolder() string {
	return managedFolder("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
}

// claudeManagedFiles has those first that win.
func claudeManagedFiles() []string {
	const profile = "com.anthropic.claudecode.plist"
	profiles := systemRoot + "/Library/Managed Preferences"
	dropIns := filesIn(filepath.Join(claudeManagedFolder(), "managed-settings.d"), "[^.]*.json")
	slices.Reverse(dropIns)
	return slices.Concat(
		[]string{filepath.Join(profiles, os.Getenv("USER"), profile), filepath.Join(profiles, profile)},
		dropIns,
		[]string{filepath.Join(claudeManagedFolder(), "managed-settings.json")},
	)
}

// claudeManagedLock returns the setting by which only the administrator may define "hooks" or "mcp", or "".
func claudeManagedLock(what string) string {
	const key = "strictPluginOnlyCustomization"
	locked, file := setting[any](claudeManagedFiles(), key)
	list, _ := locked.([]any)
	if locked == true || slices.Contains(list, any(what)) {
		return file + " sets " + key
	}
	return ""
}

// claudeHooksTurnedOff returns the setting that keeps the user's hooks from running, or "".
func claudeHooksTurnedOff() string {
	if only, file := setting[bool](claudeManagedFiles(), "allowManagedHooksOnly"); only {
		return file + " sets allowManagedHooksOnly"
	}
	return claudeManagedLock("hooks")
}

func claudeObstacles(o *obstacles, found *entry) {
	if exclusive := filepath.Join(claudeManagedFolder(), "managed-mcp.json"); isFile(exclusive) {
		if _, has := setting[any]([]string{exclusive}, "mcpServers", found.name); has == "" {
			o.stops(exclusive + " takes the place of your own list of servers")
		}
	}
	if lock := claudeManagedLock("mcp"); lock != "" {
		o.stops(lock)
	}
	claudeServerLists(o, found)
	if only, file := setting[bool](claudeManagedFiles(), "allowManagedPermissionRulesOnly"); only {
		o.limits(file + " sets allowManagedPermissionRulesOnly" + asksForApproval)
	}
	o.overruled(found.name, claudeSettingsFiles())
	o.limits(claudeInboxClosed())
	o.limits(callsOtherEntry("claude", claudeHooks(), found))
}

// claudeServerLists allows for the lists of all files being joined.
func claudeServerLists(o *obstacles, found *entry) {
	type rule struct {
		Name    string `json:"serverName"`
		Command []any  `json:"serverCommand"`
	}
	matches := func(r rule) bool {
		return r.Name == found.name || jsonText(r.Command) == jsonText(append([]any{found.Command}, found.Args...))
	}
	var allowed []rule
	var allowList string
	for _, name := range claudeSettingsFiles() {
		if denied, _ := setting[[]rule]([]string{name}, "deniedMcpServers"); slices.ContainsFunc(denied, matches) {
			o.stops(name + " has " + found.name + " in deniedMcpServers")
		}
		if rules, file := setting[[]rule]([]string{name}, "allowedMcpServers"); file != "" {
			allowed = append(allowed, rules...)
			allowList = file
		}
	}
	if allowList != "" && !slices.ContainsFunc(allowed, matches) {
		o.stops(allowList + " leaves " + found.name + " out of allowedMcpServers")
	}
}
