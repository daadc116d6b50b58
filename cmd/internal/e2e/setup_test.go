package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func homeFiles(e *testenv.Env) map[string]string {
	files := map[string]string{}
	testenv.Must(e.T, filepath.WalkDir(e.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, e.Home+"/")] = contentOf(path)
		}
		return err
	}))
	return files
}

func TestSetupSaysWhatItDoes(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("cursor-agent", "")
	e.StandIn("hermes", "")
	cursor := filepath.Join(e.Home, ".cursor/mcp.json")
	expectTexts(t, e.Run("setup", "--dry-run"), "would add the server to "+cursor)
	expectTexts(t, e.Run("setup"), "Cursor\n  added the server to "+cursor, "Hermes trusts a server as a whole", "tell it: Join earshot")
	expectTexts(t, e.Run("setup", " CURSOR", "cursor-agent"), "nothing to change")
	e.StandIn("pi", "")
	expectTexts(t, e.Run("setup"), "a name by itself", "join earshot as NAME: Cursor, Hermes.")
	testenv.Must(t, os.Remove(filepath.Join(e.Bin, "cursor-agent")))
	expectTexts(t, e.Run("setup", "--remove"), "removed the server from "+cursor)
}

func TestCheckSaysWhenACLIWasSetUpForAnotherFolder(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("cursor-agent", "")
	const finding = "was set up for the mail in "
	e.With("EARSHOT_DIR=").Run("setup")
	expectTexts(t, e.With("EARSHOT_DIR=~/team").Run("check"), finding, ".earshot, but this shell uses ", "`earshot setup cursor`")
	e.With("EARSHOT_DIR=~/team").Run("setup")
	expectTexts(t, e.With("EARSHOT_DIR=").Run("check"), finding, "team, but this shell uses ")
	same := e.With("EARSHOT_DIR=" + filepath.Join(e.Home, "team")).Run("check")
	wantEqual(t, "a finding for another spelling", strings.Contains(same, finding), false)
}

func TestSetupKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cli, file, content string }{
		"a rule with && and >":   {"claude", ".claude/settings.json", `{"permissions": {"allow": ["Bash(make && make test 2>&1)"]}}`},
		"an empty list of rules": {"claude", ".claude/settings.json", "{\n  \"permissions\": {\n    \"allow\": [],\n    \"deny\": []\n  }\n}\n"},
		"Claude's own file":      {"claude", ".claude.json", "{\n  \"numStartups\": 3,\n  \"mcpServers\": {}\n}"},
		"BOM, CRLF and tabs":     {"gemini", ".gemini/settings.json", "\ufeff{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"$HOME/other\"},\r\n\t}\n}\r\n"},
		"no servers yet":         {"cursor", ".cursor/mcp.json", `{"mcpServers":{}}`},
		"TOML with CRLF":         {"codex", ".codex/config.toml", "# mine\r\n[mcp_servers.\"my.server\"]\r\ncommand = 'a' # why"},
		"YAML as it is written": {"hermes", ".hermes/config.yaml",
			"# mine\nmodel:    big # the best\n\n\nprompt: \"a long string\n  that wraps 🙂\"\nlist:\n- a\n\nmcp_servers:\n    a: {command: a}\n"},
		"YAML with a null": {"hermes", ".hermes/config.yaml", "mcp_servers:\n  # a:\n  #   command: a\nmodel: big\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			path := filepath.Join(e.Home, c.file)
			putFile(t, path, c.content)
			e.StandIn(c.cli, "")
			e.Run("setup")
			if added := contentOf(path); !strings.Contains(added, "earshot") || !isSubsequence(c.content, added) {
				t.Errorf("setup turned\n%q into\n%q", c.content, added)
			}
			e.Run("setup", "--remove")
			wantEqual(t, "the files after removal", homeFiles(e), map[string]string{c.file: c.content})
		})
	}
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func TestSetupKeepsWhatTheUserAddedToItsEntry(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cli, file, content string
		kept               []string
	}{
		{"claude", ".claude.json", `{"mcpServers": {"earshot": {"command": "old", "args": ["mcp", "--channel"], "env": {"MINE": "1", "EARSHOT_DIR": "/old"}}}}`,
			[]string{`["mcp", "--channel"]`, `"MINE": "1"`}},
		{"codex", ".codex/config.toml", "[mcp_servers.earshot]\ncommand = \"old\"\nargs = [\"mcp\"]\nenv_vars = ['KEY'] # why\n\n[mcp_servers.earshot.env]\nMINE = \"1\"\n\n[tui]\n",
			[]string{"env_vars = ['CODEX_HOME', 'KEY'] # why\n", `MINE = "1"`, "[tui]"}},
		{"cn", ".continue/config.yaml", "mcpServers:\n- uses: a/b # why\n- name: earshot\n  command: old\n  args: [mcp, --bell, ring]\n  env: {MINE: 1}\n  cwd: /here\n",
			[]string{"- uses: a/b # why\n", "- --bell\n", `MINE: "1"`, "cwd: /here"}},
		{"hermes", ".hermes/config.yaml", "mcp_servers:\n  earshot:\n    command: old\n    args: [mcp]\n    env:\n      MINE: 1\n    tools: {exclude: [ask]} # why\n",
			[]string{"tools: {exclude: [ask]} # why\n", "MINE: 1\n"}},
	} {
		e := testenv.New(t)
		path := filepath.Join(e.Home, c.file)
		putFile(t, path, c.content)
		e.StandIn(c.cli, "")
		e.Run("setup")
		expectTexts(t, contentOf(path), append(c.kept, testenv.Binary, e.Dir)...)
		if regexp.MustCompile(`\bold\b`).MatchString(contentOf(path)) {
			t.Errorf("the old values are still in\n%s", contentOf(path))
		}
	}
}

func TestSetupLeavesAnEntryWithAURL(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const theirs = `{"mcpServers": {"earshot": {"url": "http://127.0.0.1:1/mcp"}}}`
	path := filepath.Join(e.Home, ".cursor/mcp.json")
	putFile(t, path, theirs)
	e.StandIn("cursor", "")
	expectTexts(t, e.Run("setup"), "has a URL")
	wantEqual(t, "the file", contentOf(path), theirs)
	expectTexts(t, e.Run("check"), "registered, by its URL")
	expectTexts(t, e.Run("setup", "--remove"), "has a URL")
	wantEqual(t, "the file", contentOf(path), theirs)
}

func TestSetupLeavesAnEntryThatRunsAnotherProgram(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const theirs = `{"mcpServers": {"earshot": {"command": "docker", "args": ["run", "-i", "earshot", "mcp"]}}}`
	path := filepath.Join(e.Home, ".cursor/mcp.json")
	putFile(t, path, theirs)
	e.StandIn("cursor", "")
	expectTexts(t, e.Run("setup"), `runs "docker"`)
	expectTexts(t, e.Run("setup", "--remove"), `runs "docker"`)
	wantEqual(t, "the file", contentOf(path), theirs)
}

func TestSetupLeavesTheUsersFileOfTheSameName(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const theirs = "[[rule]]\nmcpName = \"earshot\"\ndecision = \"ask_user\"\n"
	path := filepath.Join(e.Home, ".gemini/policies/earshot.toml")
	putFile(t, path, theirs)
	e.StandIn("gemini", "")
	out := e.Try("setup")
	wantEqual(t, "the exit code", out.Code, 1)
	expectTexts(t, out.Stdout+out.Stderr, path, "Rename it")
	e.Run("setup", "--remove")
	wantEqual(t, "the file", contentOf(path), theirs)
}

func TestAReadOnlyFileStopsNoOtherStep(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const theirs = `{"mcpServers": {"earshot": {"command": "earshot", "args": ["mcp"]}}}`
	path := filepath.Join(e.Home, ".gemini/settings.json")
	putFile(t, path, theirs)
	testenv.Must(t, os.Chmod(path, 0o444))
	e.StandIn("gemini", "")
	for _, args := range []string{"setup --dry-run", "setup"} {
		got := e.Try(strings.Fields(args)...)
		expectTexts(t, got.Stderr, "could not change "+path, "add this by hand")
		expectTexts(t, got.Stdout, "approval of the messaging tools")
		wantEqual(t, "the exit code", got.Code, 1)
	}
	wantEqual(t, "the settings", contentOf(path), theirs)
	expectTexts(t, homeFiles(e)[".gemini/policies/earshot.toml"], `"messages"`)
}

func TestSetupEditsHermessActiveProfile(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("hermes", "")
	putFile(t, filepath.Join(e.Home, ".hermes/active_profile"), "work\r\n")
	putFile(t, filepath.Join(e.Home, ".hermes/profiles/work/config.yaml"), "model: big\n")
	e.Run("setup")
	expectTexts(t, homeFiles(e)[".hermes/profiles/work/config.yaml"], testenv.Binary)
	wantEqual(t, "the default profile", homeFiles(e)[".hermes/config.yaml"], "")

	e.With("HERMES_HOME=" + filepath.Join(e.Home, ".hermes/profiles/play")).Run("setup")
	expectTexts(t, homeFiles(e)[".hermes/profiles/play/config.yaml"], testenv.Binary)
}

func TestSetupLeavesWhatItCannotEditSafely(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cli, file, content, byHand string }{
		{"claude", ".claude.json", `{"projects": `, `"mcpServers"`},
		{"claude", ".claude/settings.json", `{"permissions": []}`, "mcp__earshot__send"},
		{"codex", ".codex/config.toml", "model = ", "[mcp_servers.earshot]"},
		{"gemini", ".gemini/settings.json", `["a list"]`, `"mcpServers"`},
		{"hermes", ".hermes/config.yaml", "a: [", "mcp_servers:"},
		{"hermes", ".hermes/config.yaml", "shared: &s {a: {command: a}}\nmcp_servers: *s\n", "mcp_servers:"},
	} {
		e := testenv.New(t)
		path := filepath.Join(e.Home, c.file)
		putFile(t, path, c.content)
		e.StandIn(c.cli, "")
		e.StandIn("opencode", "")
		got := e.Try("setup")
		expectTexts(t, got.Stderr, path, c.byHand)
		if got.Code != 1 || contentOf(path) != c.content || !strings.Contains(got.Stdout, "added the plugin") {
			t.Errorf("%s became %q after %+v", c.file, contentOf(path), got)
		}
	}
}

func TestSetupSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	for args, code := range map[string]int{"setup": 1, "setup codex": 1, "setup codx": 2} {
		if got := e.Try(strings.Fields(args)...); got.Code != code || !strings.Contains(strings.ToLower(got.Stderr), "codex") || len(homeFiles(e)) > 0 {
			t.Errorf("%s gave %+v", args, got)
		}
	}
}
