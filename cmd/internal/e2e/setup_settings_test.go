//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/testenv"
)

// oldHome makes the home what an earlier release's setup left, and returns the files from before that setup.
func oldHome(t *testing.T, e *testenv.Env) (originals map[string]string) {
	archive, err := txtar.ParseFile("testdata/home-61de97b.txtar")
	testenv.Must(t, err)
	here := strings.NewReplacer("@ROOT@", e.Root, "@BINARY@", testenv.Binary)
	originals = map[string]string{}
	for _, file := range archive.Files {
		when, name, _ := strings.Cut(file.Name, "/")
		if when == "before" {
			originals[name] = string(file.Data)
		} else {
			putFile(t, filepath.Join(e.Home, name), here.Replace(string(file.Data)))
		}
	}
	for _, program := range strings.Fields("claude codex gemini opencode cursor-agent hermes pi omp cline cn copilot crush grok kilo qwen") {
		e.StandIn(program, "exit 1")
	}
	testenv.Must(t, os.Mkdir(filepath.Join(e.Root, "opt"), 0o700))
	e.StandIn("../opt/kimi", "exit 1")
	return originals
}

// settingsInEntries returns the variables for keys that the CLIs' files still have, by file.
func settingsInEntries(e *testenv.Env) map[string][]string {
	variable := regexp.MustCompile(`EARSHOT_(NOTIFY|WAKES_PER_HOUR|TMUX\w*|PANE_LINGER|POLL|\w+_CMD)\W+[\w/]+`)
	found := map[string][]string{}
	for name, content := range homeFiles(e) {
		for _, match := range variable.FindAllString(content, -1) {
			found[name] = append(found[name], regexp.MustCompile(`["': =]+`).ReplaceAllString(match, "="))
		}
	}
	return found
}

func TestSetupUpgradesAHomeOfTheLastRelease(t *testing.T) {
	t.Parallel()
	e := withoutSettings(testenv.New(t))
	originals := oldHome(t, e)
	old := homeFiles(e)
	expectTexts(t, e.Run("setup", "--dry-run"), "would save wakes_per_hour = 120, from claude, ", "Kimi")
	wantEqual(t, "the files after a dry run", homeFiles(e), old)

	expectTexts(t, e.Run("setup"), "saved pane_linger = 90s", "its entry has EARSHOT_WAKES_PER_HOUR=5")
	wantEqual(t, "the settings", settingsInFile(e), map[string]string{
		"notify":         e.Home + "/bin/call me",
		"wakes_per_hour": "120",
		"tmux":           "off",
		"tmux_session":   "team",
		"tmux_socket":    e.Root + "/tmux.sock",
		"pane_linger":    "90s",
		"poll":           "20ms",
		"kimi_cmd":       e.Root + "/opt/kimi",
	})
	wantEqual(t, "what the entries keep", settingsInEntries(e), map[string][]string{
		".gemini/settings.json":               {"EARSHOT_WAKES_PER_HOUR=5"},
		".config/opencode/plugins/earshot.js": {"EARSHOT_WAKES_PER_HOUR=5"},
	})
	upgraded := homeFiles(e)
	expectTexts(t, upgraded[".codex/config.toml"], "thread_unload_delay_secs = 0")
	expectTexts(t, upgraded[".grok/config.toml"], "use_leader = true")
	expectTexts(t, upgraded[".copilot/settings.json"], `"experimental": true`)
	var checkup struct{ CLIs []setup.Registration }
	testenv.Must(t, json.Unmarshal([]byte(e.Run("check", "--json")), &checkup))
	wantEqual(t, "the number of CLIs", len(checkup.CLIs), 16)
	for _, cli := range checkup.CLIs {
		expectTexts(t, contentOf(cli.File), e.Dir, testenv.Binary)
		hides := strings.Contains(strings.Join(cli.Missing, " "), "EARSHOT_WAKES_PER_HOUR=5, which hides")
		wantEqual(t, "whether check says that the entry hides the file from "+cli.CLI, hides, cli.CLI == "gemini" || cli.CLI == "opencode")
	}

	e.Run("setup")
	wantEqual(t, "the files after a second setup", homeFiles(e), upgraded)

	expectTexts(t, e.With("EARSHOT_WAKES_PER_HOUR=30").Run("setup"), "wakes_per_hour = 30, from EARSHOT_WAKES_PER_HOUR, in place of 120")
	wantEqual(t, "what the entries keep once a variable has decided", settingsInEntries(e), map[string][]string{})

	expectTexts(t, e.Run("setup", "--remove"), "removed wakes_per_hour = 30")
	wantEqual(t, "the files after removal", homeFiles(e), originals)
}

func TestSetupRemovesItselfFromAHomeOfTheLastRelease(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	originals := oldHome(t, e)
	e.Run("setup", "--remove")
	wantEqual(t, "the files", homeFiles(e), originals)
}

func TestSetupKeepsEveryOtherByteOfTheSettingsFile(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"",
		"# only a comment",
		"\ufeffWakes-Per-Hour=30   # mine\r\n\r\n# why\r\nlog = \"warn\"\r\n",
		"log = 'warn'\nwakes_per_hour = 30",
	} {
		e := testenv.New(t)
		e.StandIn("cursor-agent", "")
		path := putSettings(t, e, content)
		for _, wakes := range []string{"120", "0"} {
			e.With("EARSHOT_WAKES_PER_HOUR="+wakes, `EARSHOT_NOTIFY=/it's "#1"`).Run("setup")
			got := settingsInFile(e)
			wantEqual(t, "the saved values", []string{got["wakes_per_hour"], got["notify"]}, []string{wakes, `/it's "#1"`})
			if !isSubsequence(content, contentOf(path)) {
				t.Errorf("setup turned\n%q into\n%q", content, contentOf(path))
			}
		}
		e.Run("setup", "--remove")
		wantEqual(t, "the files after removal", homeFiles(e), map[string]string{settingsFile: content})
	}
}

func TestSetupRemovesNoSettingThatIsStillWanted(t *testing.T) {
	t.Parallel()
	e := withoutSettings(testenv.New(t))
	e.StandIn("cursor-agent", "")
	e.StandIn("pi", "")
	e.With("EARSHOT_POLL=20ms", "EARSHOT_PANE_LINGER=1h").Run("setup")
	e.Run("setup", "--remove", "pi")
	wantEqual(t, "the settings while a CLI is left", settingsInFile(e), map[string]string{"poll": "20ms", "pane_linger": "1h"})

	putSettings(t, e, strings.Replace(homeFiles(e)[settingsFile], "20ms", "30ms", 1))
	e.Run("setup", "--remove", "cursor")
	wantEqual(t, "the settings that were edited by hand", settingsInFile(e), map[string]string{"poll": "30ms"})
}

func TestSetupLeavesInAnEntryWhatTheFileCannotTake(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		value, settings string
		mode            os.FileMode
		code            int
	}{
		"a value that the CLI expands": {value: "${HOME}/call", mode: 0o600},
		"a relative path":              {value: "bin/call", mode: 0o600},
		"a file that says otherwise":   {value: "/call", settings: "notify = '/other'\n", mode: 0o600},
		"a file with a mistake":        {value: "/call", settings: "notify = /other\n", mode: 0o600, code: 1},
		"a read-only file":             {value: "/call", mode: 0o400, code: 1},
	} {
		t.Run(name, func(t *testing.T) {
			e := withoutSettings(testenv.New(t))
			e.StandIn("cursor-agent", "")
			entry := filepath.Join(e.Home, ".cursor/mcp.json")
			putFile(t, entry, `{"mcpServers": {"earshot": {"command": "earshot", "args": ["mcp"], "env": {"EARSHOT_NOTIFY": "`+c.value+`"}}}}`)
			path := putSettings(t, e, c.settings)
			testenv.Must(t, os.Chmod(path, c.mode))
			out := e.Try("setup")
			wantEqual(t, "the exit code", out.Code, c.code)
			expectTexts(t, out.Stdout, "its entry has EARSHOT_NOTIFY="+c.value)
			expectTexts(t, contentOf(entry), `"`+c.value+`"`)
			wantEqual(t, "the settings file", contentOf(path), c.settings)
		})
	}
}
