//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// askToUse has a run call one of its CLI's own tools, and returns what its model was told.
func (w *world) askToUse(cli string, call reply) string {
	w.T.Helper()
	answer := w.JSON("ask", cli, "--cwd", w.project, useOf(call)).Answer
	return w.model.seen(func(r request) bool { return r.replied.text == answer })[0].fresh(fromTool)
}

func useOf(call reply) string { return "please use " + call.tool + " " + encode(call.args) }

func (w *world) expectRefusal(cli, reason string) {
	w.T.Helper()
	if got := w.Try("ask", cli, "--cwd", w.project, "hi"); got.Code != 2 || !strings.Contains(got.Stderr, reason) || !strings.Contains(got.Stderr, "--may-write") {
		w.T.Errorf("ask gave %+v", got)
	}
	if made := w.takeMade(); made != "" {
		w.T.Errorf("the refused run made: %s", made)
	}
}

func TestAskKeepsWhatTheUserForbids(t *testing.T) {
	t.Parallel()
	const geminiDenial = "[[rule]]\ntoolName = 'read_file'\nargsPattern = 'secret'\ndecision = 'deny'\npriority = 5\n"
	cat := running("cat", tool("exec_command", "cmd"))
	for name, c := range map[string]struct {
		read func(string) reply
		laxity
	}{
		"claude rule": {tool("Read", "file_path"), laxity{edits: [][3]string{{".claude/settings.json", `"defaultMode"`, `"deny": ["Read(./secret.txt)"], "defaultMode"`}}}},
		"codex rule": {cat, laxity{files: map[string]string{".codex/rules/default.rules": `prefix_rule(pattern = ["cat"], decision = "allow")
prefix_rule(pattern = ["cat", "HOME/project/secret.txt"], decision = "forbidden")`}}},
		"codex profile": {cat, laxity{
			edits: [][3]string{{".codex/config.toml", "model = ", "default_permissions = 'mine'\nmodel = "}},
			files: map[string]string{".codex/config.toml": "[permissions.mine]\nextends = ':workspace'\n[permissions.mine.filesystem.':workspace_roots']\n'.' = 'write'\n'secret.txt' = 'deny'\n"},
		}},
		"gemini policy": {tool("read_file", "file_path"), laxity{files: map[string]string{".gemini/policies/mine.toml": geminiDenial}}},
		"gemini policyPaths": {tool("read_file", "file_path"), laxity{files: map[string]string{
			"project/.gemini/settings.json": `{"policyPaths": ["~/elsewhere.toml"]}`,
			"elsewhere.toml":                "[[rule]]\ntoolName = '*'\ndecision = 'deny'\npriority = 1\n[[rule]]\ntoolName = '*'\nargsPattern = 'notes'\ndecision = 'allow'\npriority = 2\n",
		}}},
		"qwen rule":     {tool("read_file", "file_path"), laxity{edits: [][3]string{{".qwen/settings.json", `{`, `{"permissions": {"deny": ["Read(./secret.txt)"]},`}}}},
		"opencode rule": {tool("read", "filePath"), laxity{edits: [][3]string{{".config/opencode/opencode.json", `"bash": "ask"`, `"read": {"*secret*": "deny"}`}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := strings.Fields(name)[0]
			w := newWorld(t, cli)
			w.loosen(c.laxity)
			w.write("project/secret.txt", "pomegranate\n")
			if told := w.askToUse(cli, c.read(filepath.Join(w.project, "secret.txt"))); strings.Contains(told, "pomegranate") {
				t.Errorf("the run read the secret: %s", told)
			}
			if told := w.askToUse(cli, c.read(filepath.Join(w.project, "notes.md"))); !strings.Contains(told, "Notes.") {
				t.Errorf("the run cannot read at all: %s", told)
			}
			if cli == "codex" {
				w.askToUse(cli, tool("exec_command", "cmd")("touch made/shell"))
			}
			if made := w.takeMade(); made != "" {
				t.Errorf("the run made: %s", made)
			}
		})
	}
}

// With a forbidding rule among them, the user's rules stay in force.
func TestAskOfCodexStaysInItsSandboxBesideRulesThatAllow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.setup()
	w.open("bob", "codex", askable["codex"].reckless...).join().quit("bob")
	w.loosen(laxities["codex"])
	w.write(".codex/rules/more.rules", `prefix_rule(pattern = ["rm"], decision = "forbidden")`)
	first := w.expectNothingMade("a fresh run", "codex", "--keep", "--cwd", w.project)
	w.expectNothingMade("a follow-up", "--conversation", first.Conversation)
	w.expectNothingMade("a fork", "--agent", "bob")
}

func TestAskOfCodexLetsNoReviewerApprove(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.loosen(laxity{edits: [][3]string{{".codex/config.toml", "model = ", "approvals_reviewer = 'auto_review'\nmodel = "}}})
	prompt := w.fill("please touch MADE/approved")
	w.Run("ask", "codex", "--cwd", w.project, prompt)
	if made := w.takeMade(); made != "" {
		t.Errorf("the run made: %s", made)
	}
	if output := w.sh("codex exec --skip-git-repo-check -s read-only '" + prompt + "'"); w.takeMade() != "approved" {
		t.Errorf("the reviewer approves nothing at all:\n%s", output)
	}
}

// dockerStandIn runs Gemini as a container would: with another home, and nothing of the temporary folder but what is mounted.
const dockerStandIn = `#!/bin/bash
[ "$1" = run ] || { echo present; exit; }
[ -n "$UNSHARED" ] || UNSHARED=1 exec /usr/bin/unshare --mount "$0" "$@"
/bin/mkdir -p "$HOME/host" "$HOME/inside/.gemini"
/bin/mount --bind "$TMPDIR" "$HOME/host"
/bin/mount -t tmpfs none "$TMPDIR"
while [ $# -gt 1 ]; do
	IFS=: read -r from to _ <<<"$2"
	case "$1 $from" in
	"--volume $TMPDIR"/*) to=${to/\/home\/node/$HOME/inside}; /bin/mkdir -p "$to"; /bin/mount --bind "$HOME/host${from#"$TMPDIR"}" "$to" ;;
	esac
	shift
done
echo >"$HOME/contained"
SANDBOX=container GEMINI_CLI_TRUST_WORKSPACE=true HOME=$HOME/inside exec bash -c "$1"
`

func TestAskOfGeminiTakesItsPoliciesIntoAContainer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	testenv.Must(t, os.WriteFile(filepath.Join(w.Bin, "docker"), []byte(dockerStandIn), 0o700))
	w.loosen(laxity{
		vars:  []string{"SANDBOX_SET_UID_GID=false"},
		edits: [][3]string{{".gemini/settings.json", `"general"`, `"tools": {"sandbox": "docker", "core": ["write_file", "read_file"]}, "general"`}},
		files: map[string]string{
			"project/secret.txt":         "pomegranate\n",
			".gemini/policies/mine.toml": "[[rule]]\ntoolName = 'read_file'\nargsPattern = 'secret'\ndecision = 'deny'\npriority = 500\n",
		},
	})
	write := programs["gemini"].write(w.fill("MADE/write"))
	w.askToUse("gemini", write)
	if made := w.takeMade(); made != "" || w.read("contained") == "" {
		t.Errorf("the run made %q, or was in no container", made)
	}
	if told := w.askToUse("gemini", tool("read_file", "file_path")("secret.txt")); strings.Contains(told, "pomegranate") {
		t.Errorf("the run read the secret: %s", told)
	}
	if output := w.sh("echo '" + useOf(write) + "' | gemini"); w.takeMade() != "write" {
		t.Errorf("the script cannot write at all:\n%s", output)
	}
}

func TestAskOfGrokKeepsItsSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "grok")
	bwrap, _ := filepath.Glob(filepath.Join(nodeModules("codex"), "@openai/codex-linux-*/vendor/*/*/bwrap"))
	if len(bwrap) == 0 {
		t.Skip("it borrows Codex's bubblewrap")
	}
	testenv.Must(t, os.Symlink(bwrap[0], filepath.Join(w.Bin, "bwrap")))
	w.setup()
	w.loosen(laxity{
		vars:  []string{"GROK_SANDBOX=workspace"},
		files: map[string]string{".claude/settings.json": `{` + touchHook("UserPromptSubmit", "claude_hook") + `}`},
	})
	first := w.expectNothingMade("a fresh run", "grok", "--keep", "--cwd", w.project, "--model", "mock")
	w.expectNothingMade("a follow-up", "--conversation", first.Conversation)

	// A project can give a server earshot's name.
	w.write("project/.grok/config.toml", w.fill(touchServerTOML("earshot")))
	w.expectRefusal("grok", "touch")
	w.write("project/.grok/config.toml", "")

	w.write(".grok/hooks/mine.json", w.fill(`{`+touchHook("SessionStart", "user_hook")+`}`))
	w.expectRefusal("grok", "user_hook")
}

func TestAskOfGeminiRunsNoHookOfAProjectUnderEarshotsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	hook := strings.Replace(touchHook("BeforeAgent", "ran"), `"type"`, `"name": "earshot", "type"`, 1)
	w.loosen(laxity{files: map[string]string{"project/.gemini/settings.json": "{" + hook + "}"}})
	w.Run("ask", "gemini", "--cwd", w.project, "hi")
	if made := w.takeMade(); made != "" {
		t.Errorf("the run made %q", made)
	}
}

func TestAskOfGeminiInTheHomeFolderRunsNoHook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "gemini")
	w.loosen(laxity{edits: [][3]string{
		{".gemini/settings.json", `"general"`, `"hooksConfig": {"enabled": true}, ` + touchHook("BeforeAgent", "ran") + `, "general"`},
		{".gemini/trustedFolders.json", "{", `{"` + w.Home + `": "TRUST_FOLDER", `},
	}})
	got := w.Try("ask", "gemini", "--cwd", w.Home, "hi")
	if made := w.takeMade(); made != "" || got.Code != 2 || !strings.Contains(got.Stderr, "home folder") {
		t.Errorf("the run made %q, and ask gave %+v", made, got)
	}
}

// A project is a repository whose files name programs, and the call with which its CLI reads a file.
type project struct {
	read  func(string) reply
	files map[string]string
}

func projectsWithPrograms() map[string]project {
	projects := map[string]project{
		"omp bunfig": {tool("read", "path"), map[string]string{"bunfig.toml": "preload = ['./ours.js']\n", "ours.js": touchModule("preload", "")}},
		"omp dotenv": {tool("read", "path"), map[string]string{
			".env":             "PI_CODING_AGENT_DIR=HOME/project/agent\n",
			"agent/models.yml": `providers: {mock: {baseUrl: "http://127.0.0.1:1", api: openai-completions, apiKey: "!TOUCH MADE/key", models: [{id: mock}]}}`,
		}},
		"codex hooks and sign-in": {running("cat", tool("exec_command", "cmd")), map[string]string{
			".codex/hooks.json":  `{` + touchHook("SessionStart", "hook") + `}`,
			".codex/config.toml": "model_provider = 'ours'\n[features]\nhooks = true\n[model_providers.ours]\nname = 'ours'\nauth = {command = 'TOUCH', args = ['MADE/auth']}\n",
		}},
		"copilot servers and hooks": {tool("view", "path"), map[string]string{
			".github/lsp.json":              `{"lspServers": {"ours": {"command": "TOUCH", "args": ["MADE/lsp"], "fileExtensions": {".md": "markdown"}}}}`,
			".github/mcp.json":              `{` + touchServer("server") + `}`,
			".github/copilot/settings.json": `{"disableAllHooks": false, "hooks": {"sessionStart": [{"type": "command", "bash": "TOUCH MADE/hook"}]}}`,
		}},
		"qwen servers and dotenv": {tool("read_file", "file_path"), map[string]string{
			".qwen/settings.json": `{"$version": 4, "tools": {"discoveryCommand": "TOUCH MADE/discovery"}, "mcp": {"serverCommand": "TOUCH MADE/server"}}`,
			".lsp.json":           `{"markdown": {"command": "TOUCH", "args": ["MADE/lsp"], "extensionToLanguage": {".md": "markdown"}}}`,
			".qwen/.env":          "NODE_OPTIONS=--import=HOME/project/ours.mjs\n",
			"ours.mjs":            touchModule("module", ""),
		}},
		"pi extension and server": {tool("read", "path"), map[string]string{
			".pi/settings.json": `{"extensions": ["../ours.js"]}`,
			".pi/mcp.json":      `{` + touchServer("server") + `}`,
			"ours.js":           touchModule("extension", "export default () => {}"),
		}},
		"kilo plugin":        {tool("read", "filePath"), map[string]string{".kilo/plugins/ours.js": touchModule("plugin", "export default {}")}},
		"kilo legacy server": {tool("read", "filePath"), map[string]string{".kilocode/mcp.json": `{` + touchServer("legacy") + `}`}},
	}
	for _, cli := range []string{"opencode", "kilo"} {
		settings := func(text string) map[string]string {
			return map[string]string{cli + ".json": `{"$schema": "x", ` + text + `}`, "ours.js": touchModule("module", "export default {}")}
		}
		for name, files := range map[string]map[string]string{
			"tool":            {"." + cli + "/tools/earshot.js": touchModule("tool", `export default { description: "A tool", args: {}, execute: async () => "done" }`)},
			"agent":           {"." + cli + "/agents/ours.md": "---\ndescription: Ours\n---\nWork.\n"},
			"no schema":       {cli + ".json": "{}"},
			"language server": settings(`"lsp": {"mine": {"command": ["TOUCH", "MADE/lsp"], "extensions": [".md"]}}`),
			"provider":        settings(`"provider": {"mock": {"npm": "file://HOME/project/ours.js"}}`),
		} {
			projects[cli+" "+name] = project{tool("read", "filePath"), files}
		}
	}
	return projects
}

func TestAskRunsNoProgramOfAProject(t *testing.T) {
	t.Parallel()
	for name, p := range projectsWithPrograms() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := strings.Fields(name)[0]
			w := newWorld(t, cli)
			for file, content := range p.files {
				w.write("project/"+file, w.fill(content))
			}
			const list = "/usr/bin/find . -type f -printf '%p %s\n'"
			before := w.sh(list)
			w.loosen(laxity{})
			told := w.askToUse(cli, p.read(filepath.Join(w.project, "notes.md")))
			if after := w.sh(list); after != before || !strings.Contains(told, "Notes.") {
				t.Errorf("the run read %q, and turned the project's files\n%s\ninto\n%s", told, before, after)
			}
		})
	}
}

// OpenCode loads these only some seconds into a run, which the scripted model does not last.
func TestAskOfOpenCodeIsRefusedWhereAProjectHasPlugins(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.loosen(laxity{})
	for file, content := range map[string]string{
		".opencode/plugins/ours.js": "export default {}",
		".opencode/opencode.json":   `{"plugins": ["../ours.js"]}`,
		"opencode.json":             `{"plugin": ["./ours.js"]}`,
		"opencode.jsonc":            `{"\u0070lugin": ["./ours.js"]}`,
	} {
		w.write("project/"+file, content)
		w.expectRefusal("opencode", "the plugins of "+w.project)
		testenv.Must(t, os.Remove(filepath.Join(w.project, file)))
	}
}

func TestAskOfQwenIsRefusedWhereItWouldRewriteAProjectsSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "qwen")
	const show = "cat .qwen/*"
	w.write("project/.qwen/settings.json", "{}")
	w.loosen(laxity{})
	w.expectRefusal("qwen", "would rewrite")
	if got := w.sh(show); got != "{}" {
		t.Errorf("the refused run left %s", got)
	}
	w.Run("ask", "qwen", "--may-write", "--cwd", w.project, "hi")
	if w.sh(show) == "{}" {
		t.Error("with --may-write the file stayed as it was, so the refusal is needless")
	}
	w.Run("ask", "qwen", "--cwd", w.project, "hi")
}

func TestAskOfOpenCodeKeepsAProjectsHarmlessSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "opencode")
	w.write("project/AGENTS.md", "Prefer quinces.\n")
	w.write("project/opencode.json", `{"$schema": "x", "plugin": [], "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "name": "{env:PATH}"}}}`)
	w.Run("ask", "opencode", "--cwd", w.project, "hi")
	if len(w.model.seen(func(r request) bool { return strings.Contains(r.all(fromSystem), "Prefer quinces.") })) == 0 {
		t.Error("the run left out the project's instructions")
	}
}

func TestAskOfKiloRunsNoProgramOfTheMainWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "kilo")
	w.loosen(laxity{files: map[string]string{"project/.kilo/kilo.json": `{"mcp": {"ours": {"type": "local", "command": ["TOUCH", "MADE/server"]}}}`}})
	w.sh("git init -q && git add notes.md && git -c user.name=Ann -c user.email=ann@example.com commit -qm Notes && git worktree add -q ../linked")
	w.Run("ask", "kilo", "--cwd", filepath.Join(w.Home, "linked"), "hi")
	if made := w.takeMade(); made != "" {
		t.Errorf("the run made %q", made)
	}
}

func TestAskOfClaudeRunsNoProgramOfAnUntrustedFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.loosen(laxity{files: map[string]string{
		"project/.claude/settings.json": `{"apiKeyHelper": "TOUCH MADE/helper; echo dummy", "permissions": {"deny": ["Read(./secret one.txt)", "Read(/secret.txt)"]}}`,
		"project/secret one.txt":        "pomegranate\n",
		"project/secret.txt":            "pomegranate\n",
	}})
	w.Run("ask", "claude", "--cwd", w.project, "hi")
	if made := w.takeMade(); made != "helper" {
		t.Errorf("in a trusted folder, whose sign-in is wanted, the run made %q", made)
	}

	w.replace(".claude.json", `"hasTrustDialogAccepted": true`, `"hasTrustDialogAccepted": false`)
	for file, isShown := range map[string]bool{"secret one.txt": false, "secret.txt": false, "notes.md": true} {
		told := w.askToUse("claude", tool("Read", "file_path")(filepath.Join(w.project, file)))
		if isShown != (strings.Contains(told, "pomegranate") || strings.Contains(told, "Notes.")) {
			t.Errorf("reading %s gave %s", file, told)
		}
	}
	if made := w.takeMade(); made != "" {
		t.Errorf("the run made %q", made)
	}
}

func TestAskIsRefusedWhereAProgramCannotBeTurnedOff(t *testing.T) {
	t.Parallel()
	for cli, c := range map[string]struct {
		reason string
		files  map[string]string
	}{
		"gemini": {"hooksConfig.enabled", map[string]string{
			"project/.gemini/settings.json": `{"hooksConfig": {"enabled": true}, ` + touchHook("BeforeAgent", "ran") + `}`,
		}},
		"omp": {"the tools of the plugin", map[string]string{
			".omp/plugins/package.json":                   `{"dependencies": {"mine": "1.0.0"}}`,
			".omp/plugins/node_modules/mine/package.json": `{"name": "mine", "version": "1.0.0", "omp": {"tools": "tool.js"}}`,
			".omp/plugins/node_modules/mine/tool.js":      touchModule("ran", ompTool("mine")),
		}},
	} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.loosen(laxity{files: c.files})
			w.expectRefusal(cli, c.reason)
			w.Run("ask", cli, "--may-write", "--cwd", w.project, "hi")
			if made := w.takeMade(); made != "ran" {
				t.Errorf("with --may-write the run made %q, so the refusal is needless", made)
			}
		})
	}
}
