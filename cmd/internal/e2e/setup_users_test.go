package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// These tests are about what the user has put beside earshot's part of their settings, or into it.

func homeFolders(e *testenv.Env) (folders []string) {
	testenv.Must(e.T, filepath.WalkDir(e.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return err
	}))
	return folders
}

// forgetSetup leaves a home as a version does that kept no record.
func forgetSetup(e *testenv.Env) {
	testenv.Must(e.T, os.RemoveAll(filepath.Join(e.Home, ".local")))
}

func editFile(t *testing.T, path, old, new string) {
	t.Helper()
	expectTexts(t, contentOf(path), old)
	putFile(t, path, strings.Replace(contentOf(path), old, new, 1))
}

func TestContractFlagsAreRememberedAndFoldersGo(t *testing.T) {
	forEachCLI(t, func(t *testing.T, e *testenv.Env, _ string) {
		before := homeFolders(e)
		e.Run("setup", "--hooks=false", "--auto-name=false")
		wantEqual(t, "what a setup without the flags changed", changedFiles(e), nil)
		e.Run("setup", "--remove")
		wantEqual(t, "the folders after removal", homeFolders(e), before)
	})
}

func TestSetupTellsTheFlagsOfAnUnrecordedSetup(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--hooks=false", "--auto-name=false", "--hooks=false --auto-name=false"} {
		e := testenv.New(t)
		for _, cli := range strings.Fields("claude codex gemini opencode kilo qwen pi omp copilot grok cline") {
			e.StandIn(cli, "")
		}
		changedFiles(e, strings.Fields(flags)...)
		forgetSetup(e)
		wantEqual(t, "what changed after "+flags, changedFiles(e), nil)
	}
}

func TestTheUsersOwnApprovalStays(t *testing.T) {
	t.Parallel()
	for cli, c := range map[string]struct{ file, content string }{
		"claude": {".claude/settings.json", "{\n  \"permissions\": {\n    \"allow\": [\n      \"mcp__earshot__send\"\n    ]\n  }\n}\n"},
		"qwen":   {".qwen/settings.json", `{"permissions": {"allow": ["mcp__earshot__history", "Bash", "mcp__earshot__send"]}}`},
		"crush":  {".config/crush/crush.json", `{"permissions": {"allowed_tools": ["mcp_earshot_send"]}}`},
		"grok":   {".grok/config.toml", "[permission]\nallow = [\"MCPTool(earshot__send)\"]\n"},
		"omp":    {".omp/agent/config.yml", "tools:\n  approval:\n    mcp__earshot_send: allow\n"},
	} {
		for _, isRecorded := range []bool{true, false} {
			e := testenv.New(t)
			e.StandIn(cli, "")
			putFile(t, filepath.Join(e.Home, c.file), c.content)
			e.Run("setup")
			expectTexts(t, homeFiles(e)[c.file], "_messages")
			if !isRecorded {
				forgetSetup(e)
			}
			e.Run("setup")
			e.Run("setup", "--remove")
			e.Run("setup", "--remove")
			wantEqual(t, cli+"'s files after removal", homeFiles(e), map[string]string{c.file: c.content})
		}
	}
}

func TestAnApprovalThatTheUserTookOutStaysOut(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("claude", "")
	e.Run("setup")
	editFile(t, filepath.Join(e.Home, ".claude/settings.json"), `"mcp__earshot__history",`, "")
	wantEqual(t, "what setup changed", changedFiles(e), nil)
	forgetSetup(e)
	wantEqual(t, "what it changed without a record", changedFiles(e), nil)
	e.Run("setup", "--remove")
	wantEqual(t, "the files after removal", homeFiles(e), map[string]string{})
}

func TestAHandlerOfTheUsersInEarshotsGroup(t *testing.T) {
	t.Parallel()
	for cli, file := range map[string]string{
		"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json", "qwen": ".qwen/settings.json",
	} {
		e := testenv.New(t)
		e.StandIn(cli, "")
		e.Run("setup")
		path := filepath.Join(e.Home, file)
		const theirs = `{"type": "command", "command": "say done"}`
		editFile(t, path, "}\n        ]", "}, "+theirs+"\n        ]")
		editFile(t, path, `"timeout": `, `"statusMessage": "mine", "timeout": 1`)

		wantEqual(t, "what setup changed for "+cli, changedFiles(e), nil)
		if said := e.Run("check"); strings.Contains(said, "not installed") {
			t.Errorf("check said\n%s", said)
		}
		moved := filepath.Join(e.Root, "earshot")
		testenv.Must(t, os.Symlink(testenv.Binary, moved))
		e.Finish(e.Program(moved, "setup"))
		expectTexts(t, contentOf(path), theirs, `"mine", "timeout": 1`)
		wantEqual(t, "whether "+cli+" still runs the old binary", strings.Contains(contentOf(path), testenv.Binary), false)

		e.Run("setup", "--remove")
		if left := contentOf(path); !strings.Contains(left, theirs) || strings.Contains(left, "earshot") {
			t.Errorf("removal left\n%s", left)
		}
	}
}

func TestAnEntryUnderAnotherNameIsTheOne(t *testing.T) {
	t.Parallel()
	const inJSON = `{"mcpServers": {"my-mesh": {"command": "earshot", "args": ["mcp"], "env": {"MINE": "1"}}}}`
	const inTOML = "[mcp_servers.my-mesh]\ncommand = \"earshot\"\nargs = [\"mcp\"]\n\n[tui]\n"
	for cli, c := range map[string]struct {
		file, content string
		follow        []string
	}{
		"claude":  {".claude.json", inJSON, []string{"mcp__my-mesh__send", `"server": "my-mesh"`}},
		"codex":   {".codex/config.toml", inTOML, []string{`"server": "my-mesh"`, "env_vars = ['CODEX_HOME']"}},
		"gemini":  {".gemini/settings.json", inJSON, []string{`mcpName = "my-mesh"`}},
		"qwen":    {".qwen/settings.json", inJSON, []string{"mcp__my-mesh__send"}},
		"grok":    {".grok/config.toml", strings.Replace(inTOML, "earshot", "/gone/earshot", 1), []string{"MCPTool(my-mesh__send)"}},
		"copilot": {".copilot/mcp-config.json", inJSON, []string{"my-mesh-send"}},
		"omp":     {".omp/agent/mcp.json", inJSON, []string{"mcp__my_mesh_send"}},
		"crush":   {".config/crush/crush.json", strings.Replace(inJSON, "mcpServers", "mcp", 1), []string{"mcp_my-mesh_send"}},
		"cursor":  {".cursor/mcp.json", strings.Replace(inJSON, `"earshot"`, `"/gone/earshot"`, 1), nil},
		"hermes":  {".hermes/config.yaml", "mcp_servers:\n  my-mesh:\n    command: earshot\n    args: [mcp]\n", nil},
		"cn":      {".continue/config.yaml", "mcpServers:\n  - args:\n      - mcp\n    command: earshot\n    name: my-mesh\n", nil},
	} {
		e := testenv.New(t)
		e.StandIn(cli, "")
		testenv.Must(t, os.Symlink(testenv.Binary, filepath.Join(e.Bin, "earshot")))
		putFile(t, filepath.Join(e.Home, c.file), c.content)
		e.Run("setup")
		var all string
		for name, content := range homeFiles(e) {
			if !strings.HasPrefix(name, ".local/") {
				all += content
			}
		}
		expectTexts(t, all, append(c.follow, e.Dir)...)
		wantEqual(t, "the number of "+cli+"'s entries", strings.Count(all, "EARSHOT_AUTO_NAME"), 1)
		wantEqual(t, "the number of "+cli+"'s servers", strings.Count(homeFiles(e)[c.file], "args"), 1)
		wantEqual(t, "what a second setup changed", changedFiles(e), nil)

		expectTexts(t, e.Run("setup", "--remove"), "the entry my-mesh")
		wantEqual(t, cli+"'s files after removal", homeFiles(e), map[string]string{c.file: c.content})
	}
}

func TestApprovalsAndHooksFollowARenamedEntry(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("claude", "")
	e.Run("setup")
	editFile(t, filepath.Join(e.Home, ".claude.json"), `"earshot": {`, `"mesh": {`)
	expectTexts(t, e.Run("check"), "its hooks call the server earshot, but the entry is called mesh")
	e.Run("setup")
	if settings := homeFiles(e)[".claude/settings.json"]; strings.Contains(settings, "earshot") || strings.Count(settings, "mesh") != 15 {
		t.Errorf("the settings are\n%s", settings)
	}
}

func TestSetupLeavesAnEntryThatStandsInForAnotherTool(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("cursor", "")
	const theirs = `"hardline": {"command": "earshot", "args": ["mcp", "--tools", "hardline"]}`
	putFile(t, filepath.Join(e.Home, ".cursor/mcp.json"), `{"mcpServers": {`+theirs+`}}`)
	e.Run("setup")
	expectTexts(t, homeFiles(e)[".cursor/mcp.json"], theirs, `"earshot": {`)
}

// hardline's send can start a run.
func TestSetupDoesNotApproveHardlinesSend(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("claude", "")
	e.Run("setup")
	editFile(t, filepath.Join(e.Home, ".claude.json"), `"mcp"`, `"mcp", "--tools", "hardline"`)
	e.Run("setup")
	if settings := homeFiles(e)[".claude/settings.json"]; strings.Contains(settings, "__send") || !strings.Contains(settings, "__history") {
		t.Errorf("the settings are\n%s", settings)
	}
}

func TestEditsOfEarshotsOwnFilesStay(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("gemini", "")
	e.StandIn("pi", "")
	e.Run("setup")
	plugin := filepath.Join(e.Home, ".pi/agent/extensions/earshot.js")
	editFile(t, plugin, `["mcp"],"env":{`, `["mcp","--about","Go"],"env":{"MINE":"1",`)
	putFile(t, plugin, strings.ReplaceAll(contentOf(plugin), "\n", "\r\n"))
	e.Run("setup")
	expectTexts(t, contentOf(plugin), `"--about","Go"`, `"MINE":"1"`)

	policy := filepath.Join(e.Home, ".gemini/policies/earshot.toml")
	editFile(t, policy, `"send",`, "")
	edited := contentOf(policy)
	for _, args := range []string{"setup", "setup --remove"} {
		got := e.Try(strings.Fields(args)...)
		expectTexts(t, got.Stderr, policy, "has been edited")
		wantEqual(t, "the policy after "+args, contentOf(policy), edited)
	}
}
