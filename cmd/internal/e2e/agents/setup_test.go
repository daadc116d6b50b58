//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// sh runs a shell command that must succeed, and returns all its output.
func (w *world) sh(command string) string {
	w.T.Helper()
	cmd := w.Program("/bin/sh", "-c", command)
	cmd.Dir = w.project
	outcome := w.Finish(cmd)
	if outcome.Code != 0 {
		w.T.Fatalf("%s: %+v", command, outcome)
	}
	return outcome.Stdout + outcome.Stderr
}

func TestRemoveGivesBackWhatTheCLIsWrote(t *testing.T) {
	t.Parallel()
	w := newWorld(t, four...)
	w.sh("claude mcp add --scope user other -- other && codex mcp add other -- other")
	w.write(".codex/config.toml", strings.ReplaceAll(w.read(".codex/config.toml"), "\n", "\r\n"))
	w.replace(".claude/settings.json", `"defaultMode"`, `"allow": ["Bash(make && make test 2>&1)"], "defaultMode"`)
	before := map[string]string{".gemini/policies/earshot.toml": "", ".config/opencode/plugins/earshot.js": ""}
	for _, cli := range four {
		for name := range programs[cli].files {
			before[name] = w.read(name)
		}
	}

	w.Run("setup")
	if said := w.Run("setup"); strings.Count(said, "nothing to change") != len(four) {
		t.Errorf("a second setup said\n%s", said)
	}
	w.With("EARSHOT_DIR=/tmp/a=b c").Run("setup")
	if seen := w.sh("codex mcp get earshot --json"); !strings.Contains(seen, `"/tmp/a=b c"`) {
		t.Errorf("Codex sees\n%s", seen)
	}

	w.Run("setup", "--remove")
	for name, content := range before {
		if after := w.read(name); after != content {
			t.Errorf("%s was\n%s\nand is now\n%s", name, content, after)
		}
	}
}

// The last release registered through these commands.
func TestSetupTakesOverFromMcpAdd(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude", "codex")
	codexBefore := w.read(".codex/config.toml")
	w.sh("claude mcp add --scope user earshot --env MINE=1 -- /gone/earshot mcp && codex mcp add earshot --env MINE=1 -- /gone/earshot mcp")
	if said := w.Run("check"); strings.Count(said, "/gone/earshot is gone") != 2 {
		t.Errorf("check said\n%s", said)
	}
	w.Run("setup")
	for _, get := range []string{"claude mcp get earshot", "codex mcp get earshot --json"} {
		if seen := w.sh(get); !strings.Contains(seen, testenv.Binary) || !strings.Contains(seen, "MINE") {
			t.Errorf("%s shows\n%s", get, seen)
		}
	}
	w.Run("setup", "--remove")
	if after := w.read(".codex/config.toml"); after != codexBefore {
		t.Errorf("removal left\n%s", after)
	}
}

// Claude Code writes its state into the file that lists its servers, also when it exits.
func TestARunningClaudeKeepsTheNewEntry(t *testing.T) {
	t.Parallel()
	for _, state := range []string{".claude.json", ".claude/.config.json"} {
		t.Run(filepath.Base(state), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "claude")
			testenv.Must(t, os.Rename(filepath.Join(w.Home, ".claude.json"), filepath.Join(w.Home, state)))
			ann := w.open("ann", "claude")
			ann.prompt("hello")
			w.Run("setup")
			written := w.read(state)
			ann.press("-l", "/exit")
			ann.awaitScreen("/exit")
			ann.press("Enter")
			ann.await("it has written its state", func() bool { return w.read(state) != written })
			w.open("bob", "claude").join()
		})
	}
}

func TestCodexServersMayHaveAnyName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.Run("setup")
	w.write(".codex/config.toml", strings.ReplaceAll(w.read(".codex/config.toml"), "mcp_servers.earshot", "mcp_servers.mesh")+
		"\n[mcp_servers.\"my.server\"]\ncommand = 'touch'\nargs = ['"+w.Home+"/started']\n")

	if answer := w.Run("ask", "--cwd", w.project, "codex", "hello"); !strings.HasPrefix(answer, "finished-") {
		t.Errorf("the answer is %q", answer)
	}
	if _, err := os.Stat(filepath.Join(w.Home, "started")); err == nil {
		t.Error("ask started the user's server")
	}

	bob := w.run("bob", "codex")
	bob.prompt("hello")
	bob.await("its server has the name", func() bool { return w.agent("bob").Online })
}

func TestRunStartsACodexThatWasNeverSetUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	if result := w.run("bob", "codex").prompt("please call agents"); !strings.Contains(result, `"you":"bob"`) {
		t.Errorf("bob was told %s", result)
	}
}
