//go:build full && linux

package agents

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// codexHookList is what Codex itself says of the hooks that it has found.
type codexHookList struct {
	Hooks []struct {
		Key, Command, CurrentHash, TrustStatus string
	}
	Warnings []string
}

func (w *world) codexHooks() codexHookList {
	w.T.Helper()
	server := w.Program(filepath.Join(w.Bin, "codex"), "app-server")
	in, err := server.StdinPipe()
	testenv.Must(w.T, err)
	out, err := server.StdoutPipe()
	testenv.Must(w.T, err)
	testenv.Must(w.T, server.Start())
	defer func() { _ = server.Wait() }()
	defer in.Close()
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintf(in, `{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}`+"\n", w.project)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var response struct {
			ID     int
			Result struct{ Data []codexHookList }
		}
		if json.Unmarshal(lines.Bytes(), &response) == nil && response.ID == 2 {
			return response.Result.Data[0]
		}
	}
	w.T.Fatal("Codex did not list its hooks")
	return codexHookList{}
}

// trustCodexHooks writes what Codex writes when the user chooses "Trust all".
func (w *world) trustCodexHooks() {
	for _, hook := range w.codexHooks().Hooks {
		w.write(".codex/config.toml", w.read(".codex/config.toml")+fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash))
	}
}

func (w *world) expectTrustedCodexHooks(count int) {
	w.T.Helper()
	list := w.codexHooks()
	if len(list.Hooks) != count || len(list.Warnings) > 0 || strings.Count(fmt.Sprint(list.Hooks), " trusted}") != count {
		w.T.Fatalf("Codex has %+v, and not %d trusted hooks without a warning", list, count)
	}
}

func TestTheUsersCodexHooksRunAfterRemoval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.setup()
	touch := func(name string) string { return `{"type": "command", "command": ": > ~/` + name + `"}` }
	hooks := w.read(".codex/hooks.json")
	before, stop, _ := strings.Cut(hooks, `"Stop": [`)
	stop = strings.Replace(stop, "\n        ]\n      }", ", "+touch("inside")+`]}, {"hooks": [`+touch("after")+"]}", 1)
	w.write(".codex/hooks.json", before+`"Stop": [`+stop)
	w.trustCodexHooks()
	w.setup()
	w.expectTrustedCodexHooks(9)

	w.setup("--remove")
	w.expectTrustedCodexHooks(2)
	w.sh("codex exec --skip-git-repo-check hello && test -e ~/inside && test -e ~/after")
}

func TestCodexNeitherWarnsNorAsksAgainAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.setup()
	w.replace(".codex/hooks.json", `"timeout": 3`, `"timeout": 5`) // as it was
	w.write(".codex/config.toml", w.read(".codex/config.toml")+"\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'true'\n")
	w.trustCodexHooks()
	if warnings := w.codexHooks().Warnings; len(warnings) != 2 {
		t.Fatalf("before the upgrade Codex warns of %q", warnings)
	}
	w.setup()
	w.expectTrustedCodexHooks(8)
	bob := w.open("bob", "codex")
	bob.prompt("hello")
	bob.awaitName("codex")

	w.setup("--remove")
	w.expectTrustedCodexHooks(1)
}

func TestCodexAccountsThatShareFilesAreBothWoken(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"config":     "mkdir second && ln -s ../.codex/config.toml second",
		"hooks":      "mkdir second && ln -s ../.codex/hooks.json second && cp .codex/config.toml second",
		"hard links": "mkdir second && ln .codex/config.toml .codex/hooks.json second",
		"sessions":   "mkdir second .codex/sessions && ln -s ../.codex/config.toml ../.codex/hooks.json ../.codex/sessions second",
		"folder":     "ln -s .codex second",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "codex")
			w.setup()
			w.sh("cd && PATH=$PATH:/usr/bin:/bin && " + command)
			second := *w
			second.Env = w.With("CODEX_HOME=" + filepath.Join(w.Home, "second"))
			second.setup()
			for _, terminal := range []*terminal{w.open("ann", "codex").join(), second.open("bob", "codex").join()} {
				w.Run("send", "--as", "zoe", terminal.label, "note:"+terminal.label)
				terminal.awaitMail("note:" + terminal.label)
			}
		})
	}
}

// The hooks call that entry, and so name the session.
func TestAnEntryUnderAnotherNameIsWoken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	testenv.Must(t, os.Symlink(testenv.Binary, filepath.Join(w.Bin, "earshot")))
	w.sh("codex mcp add mesh -- earshot mcp")
	w.setup()
	bob := w.open("bob", "codex")
	bob.prompt("hello")
	bob.awaitName("codex")
	w.Run("send", "--as", "zoe", "codex", "hello")
	bob.await("it is rung", func() bool { return bob.bells() == 1 })
	if servers := strings.Count(w.read(".codex/config.toml"), "[mcp_servers."); servers != 2 { // the entry, and its variables
		t.Errorf("the settings are\n%s", w.read(".codex/config.toml"))
	}
}
