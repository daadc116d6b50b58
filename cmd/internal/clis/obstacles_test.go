package clis

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

func TestCheckNamesWhatKeepsEarshotFromWorking(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the paths of managed settings are Linux's")
	}
	const claudeManaged = "/etc/claude-code/managed-settings.json"
	const stops, limits, harmless = "problem", "missing", ""
	for _, c := range []struct {
		cli, file, key string
		value          any
		effect, named  string
	}{
		{"codex", "~/.codex/config.toml", "features hooks", false, limits, "hooks = false"},
		{"codex", "~/.codex/config.toml", "features codex_hooks", false, limits, "codex_hooks = false"},
		{"codex", "~/.codex/config.toml", "mcp_servers earshot enabled", false, stops, "turns the entry earshot off"},
		{"codex", "~/.codex/config.toml", "mcp_servers earshot enabled", true, harmless, ""},
		{"codex", "~/.codex/config.toml", "mcp_servers earshot disabled_tools", []string{"send"}, limits, "hides the tool send"},
		{"codex", "~/.codex/config.toml", "mcp_servers earshot disabled_tools", []string{"ask"}, harmless, ""},
		{"codex", "~/.codex/config.toml", "mcp_servers mesh", setup.Launch{Command: "earshot", Args: []string{"mcp"}}, limits, "a second time"},
		{"codex", "/etc/codex/requirements.toml", "allow_managed_hooks_only", true, limits, "allow_managed_hooks_only"},
		{"codex", "/etc/codex/requirements.toml", "mcp_servers docs identity command", "docs", stops, "out of mcp_servers"},
		{"gemini", "~/.gemini/settings.json", "mcp allowed", []string{"other"}, stops, "mcp.allowed"},
		{"gemini", "~/.gemini/settings.json", "mcp allowed", []string{"other", "earshot"}, harmless, ""},
		{"gemini", "/etc/gemini-cli/settings.json", "mcp excluded", []string{"earshot"}, stops, "mcp.excluded"},
		{"gemini", "~/.gemini/mcp-server-enablement.json", "earshot enabled", false, stops, "turns earshot off"},
		{"gemini", "~/.gemini/settings.json", "policyPaths", []string{"~/mine"}, limits, "policyPaths"},
		{"gemini", "~/.gemini/settings.json", "policyPaths", []string{"~/mine", "~/.gemini/policies"}, harmless, ""},
		{"gemini", "~/.gemini/settings.json", "ui dynamicWindowTitle", false, limits, "dynamicWindowTitle"},
		{"gemini", "~/.gemini/settings.json", "tools sandbox", "docker", stops, "SANDBOX_MOUNTS"},
		{"gemini", "~/.gemini/settings.json", "tools sandbox enabled", false, harmless, ""},
		{"claude", "/etc/claude-code/managed-settings.d/10-org.json", "disableAllHooks", true, limits, "disableAllHooks"},
		{"claude", "/etc/claude-code/managed-settings.d/10-org.json", "crossSessionInbound", "refuse", limits, "crossSessionInbound"},
		{"claude", "/Library/Managed Preferences/com.anthropic.claudecode.plist", "allowManagedHooksOnly", true, limits, "allowManagedHooksOnly"},
		{"claude", claudeManaged, "allowManagedPermissionRulesOnly", true, limits, "can stop at a dialog"},
		{"claude", claudeManaged, "strictPluginOnlyCustomization", []string{"hooks"}, limits, "strictPluginOnlyCustomization"},
		{"claude", claudeManaged, "allowedMcpServers", []any{}, stops, "allowedMcpServers"},
		{"claude", claudeManaged, "allowedMcpServers", []setup.Variables{{"serverName": "earshot"}}, harmless, ""},
		{"claude", claudeManaged, "deniedMcpServers", []setup.Variables{{"serverName": "earshot"}}, stops, "deniedMcpServers"},
		{"claude", "/etc/claude-code/managed-mcp.json", "mcpServers docs command", "docs", stops, "takes the place"},
		{"claude", "~/.claude/settings.json", "permissions deny", []string{"mcp__earshot"}, limits, "permissions.deny"},
		{"claude", "~/.claude/settings.json", "permissions deny", []string{"mcp__earshot__ask"}, harmless, ""},
		{"qwen", "~/.qwen/settings.json", "mcp excluded", []string{"ear*"}, stops, "mcp.excluded"},
		{"qwen", "~/.qwen/settings.json", "agents crossSessionMessaging", false, limits, "crossSessionMessaging"},
		{"grok", "~/.grok/config.toml", "disabled_mcp_servers", []string{"earshot"}, stops, "disabled_mcp_servers"},
		{"grok", "~/.grok/config.toml", "sandbox profile", "workspace", stops, "read_write"},
		{"grok", "/etc/grok/requirements.toml", "sandbox profile", "workspace", stops, "read_write"},
		{"grok", "/etc/grok/managed_config.toml", "sandbox profile", "devbox", limits, "off its leader"},
		{"grok", "~/.grok/config.toml", "sandbox profile", "off", harmless, ""},
		{"grok", "~/.grok/config.toml", "sandbox profile", "devbox", limits, "off its leader"},
		{"copilot", "~/.copilot/settings.json", "disabledMcpServers", []string{"earshot"}, stops, "disabledMcpServers"},
		{"copilot", "~/.copilot/settings.json", "sandbox enabled", true, stops, "readwritePaths"},
		{"omp", "~/.omp/agent/mcp.json", "disabledServers", []string{"earshot"}, stops, "disabledServers"},
		{"cline", "~/.cline/data/settings/cline_mcp_settings.json", "mcpServers mesh transport", setup.Launch{Command: "earshot", Args: []string{"mcp"}}, limits, "a second time"},
		{"pi", "~/.pi/agent/mcp.json", "mcpServers earshot command", "earshot", limits, "has no bell"},
		{"crush", "~/.config/crush/crush.json", "mcp earshot disabled", true, stops, "turns the entry earshot off"},
	} {
		t.Run(c.cli+" "+c.key, func(t *testing.T) {
			setUpInEmptyMachine(t, c.cli)
			before := Setups.Lookup(c.cli).Registration()
			name := cli.InHome(c.file)
			if name == c.file {
				name = cli.SystemRoot + name
			}
			file, err := configfile.Load(name)
			mustWork(t, err)
			mustWork(t, file.Set(strings.Fields(c.key), c.value))
			mustWork(t, file.Save())

			after := Setups.Lookup(c.cli).Registration()
			said := map[string]string{stops: after.Problem, limits: strings.Join(after.Missing, "\n")}[c.effect]
			if c.effect == harmless && cli.JSONText(after) != cli.JSONText(before) {
				t.Errorf("check says %+v", after)
			}
			if c.effect != harmless && (before.Problem != "" || !strings.Contains(said, c.named) || !strings.Contains(said, name)) {
				t.Errorf("check said %+v, and now says %+v", before, after)
			}
		})
	}
}

// setUpInEmptyMachine has a stand-in for macOS's plutil, which takes a file that is JSON already.
func setUpInEmptyMachine(t *testing.T, name string) {
	for _, pair := range os.Environ() {
		if key, _, _ := strings.Cut(pair, "="); key != "" {
			t.Setenv(key, "")
		}
	}
	cli.SystemRoot = t.TempDir()
	t.Cleanup(func() { cli.SystemRoot = "" })
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", cli.SystemRoot)
	t.Chdir(cli.SystemRoot)
	for _, program := range []string{name, "plutil"} {
		mustWork(t, os.WriteFile(filepath.Join(cli.SystemRoot, program), []byte("#!/bin/sh\nexec /bin/cat \"$5\"\n"), 0o700))
	}
	_, err := setup.Setup{AutoName: true, Hooks: true}.Run(Setups, []string{name})
	mustWork(t, err)
}

func mustWork(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAClientIsKnownWhateverItsEntryIsCalled(t *testing.T) {
	for client, cli := range map[string]string{"qwen-cli-mcp-client-mesh": "qwen", "grok-shell-mesh": "grok", "cursor-vscode": "cursor", "Cursor": "cursor"} {
		if found := Hosts.ByClientName(client); found == nil || found.Name != cli {
			t.Errorf("%s is taken for %v", client, found)
		}
	}
	if wait := Hosts.BehaviorOf("cursor-vscode").LongestWait.Seconds(); wait == 0 || wait >= 60 {
		t.Errorf("Cursor waits %v s", wait)
	}
}
