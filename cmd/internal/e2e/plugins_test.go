package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestAPluginCanHoldABellBehindADialog(t *testing.T) {
	t.Parallel()
	plugin, heard := listenForBells(t, "tcp", "127.0.0.1:0", 1, "dialog\n")
	e := testenv.New(t).With(fmt.Sprint("EARSHOT_PI_BELL=", plugin.Addr().(*net.TCPAddr).Port, " plugin-token"))
	e.Connect(testenv.Peer{Name: "pi"}, e.Command("mcp", "--name", "bob"))
	e.Run("send", "--as", "ann", "bob", "first")
	expectTexts(t, nextHeard(t, heard), "plugin-token")
	testenv.Eventually(t, "the roster says why", func() bool { return strings.Contains(e.Run("agents"), "pi is asking something") })
	wantEqual(t, "what a sender is told", e.JSON("send", "--as", "ann", "bob", "second").Recipients[0].Status, mesh.NextCall)
}

func TestAWaitEndsWithinTheTimeoutInOhMyPisVariable(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("omp", "")
	e.StandIn("codex", "sleep 300")
	e.Run("setup", "omp")
	bob := e.Connect(testenv.Peer{Name: "omp-coding-agent"}, e.With("OMP_MCP_TIMEOUT_MS=600", "EARSHOT_ASK_WITHOUT_APPROVAL=on").Command("mcp"))
	bob.Refused("ask", testenv.Args{"cli": "codex", "prompt": "hi"}, "stopped after 500ms")
}

func TestAGlobalSettingChangesOnlyWithItsFlagAndIsGivenBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cli, flag, file, before string }{
		{"copilot", "--copilot-experimental", ".copilot/settings.json", `{"theme": "dark"}`},
		{"copilot", "--copilot-experimental", ".copilot/settings.json", `{"experimental": false}`},
		{"copilot", "--copilot-experimental", ".copilot/settings.json", `{"experimental": true}`},
		{"grok", "--grok-leader", ".grok/config.toml", "# allow = []\n[permission]\nallow = [\n  'Read', # mine\n]\n"},
		{"grok", "--grok-leader", ".grok/config.toml", "[cli]\r\nuse_leader = false\r\n[permission]\r\nallow = []"},
	} {
		t.Run(c.cli, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			e.StandIn(c.cli, "")
			putFile(t, filepath.Join(e.Home, c.file), c.before)
			before := homeFiles(e)
			wasOn := strings.Contains(c.before, "true")

			wantEqual(t, "whether setup offers the flag", strings.Contains(e.Run("setup"), c.flag), !wasOn)
			wantEqual(t, "whether check offers the flag", strings.Contains(e.Run("check"), c.flag), !wasOn)
			wantEqual(t, "whether it is on without the flag", strings.Contains(homeFiles(e)[c.file], "true"), wasOn)

			e.Run("setup", c.flag)
			expectTexts(t, e.Run("setup", c.flag), "nothing to change")
			expectTexts(t, e.Run("setup"), "nothing to change")
			wantEqual(t, "whether check still offers the flag", strings.Contains(e.Run("check"), c.flag), false)

			e.Run("setup", "--remove")
			wantEqual(t, "the files after removal", homeFiles(e), before)
		})
	}
}

func TestAGlobalSettingIsGivenBackOnceItsFileIsMended(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("copilot", "")
	settings := filepath.Join(e.Home, ".copilot/settings.json")
	putFile(t, settings, `{"experimental": false}`)
	before := homeFiles(e)
	e.Run("setup", "--copilot-experimental")
	turnedOn := contentOf(settings)

	putFile(t, settings, turnedOn+"}")
	expectTexts(t, e.Try("setup", "--remove").Stderr, "could not change "+settings)
	putFile(t, settings, turnedOn)
	testenv.Must(t, os.Chmod(settings, 0o444))
	expectTexts(t, e.Try("setup", "--remove").Stderr, "could not change "+settings)

	testenv.Must(t, os.Chmod(settings, 0o600))
	e.Run("setup", "--remove")
	wantEqual(t, "the files after removal", homeFiles(e), before)
}

func TestAGlobalSettingsRecordReplacesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("grok", "")
	notes := filepath.Join(e.Home, ".grok/earshot.txt")
	putFile(t, notes, "my notes on earshot\n")
	before := homeFiles(e)
	expectTexts(t, e.Try("setup", "--grok-leader").Stderr, notes, "Rename it")
	e.Run("setup", "--remove")
	wantEqual(t, "the files after removal", homeFiles(e), before)
}

func TestGrokGetsEveryApprovalBesideOneOfTheUsers(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.StandIn("grok", "")
	config := filepath.Join(e.Home, ".grok/config.toml")
	const theirs = "[permission]\nallow = [\"MCPTool(earshot__messages)\"]\n"
	putFile(t, config, theirs)
	e.Run("setup")
	expectTexts(t, contentOf(config), "MCPTool(earshot__send)")
	expectTexts(t, e.Run("setup"), "nothing to change")
	e.Run("setup", "--remove")
	wantEqual(t, "the file after removal", contentOf(config), theirs)
}

func TestAFailureOfCopilotsHookSocketIsLogged(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	putFile(t, filepath.Join(e.Home, ".cache", "earshot"), "a file where the sockets' folder belongs")
	log := filepath.Join(e.Home, "server.log")
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"copilot-cli","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}`
	e.StandIn("copilot", fmt.Sprintf("{ echo '%s'; sleep 60; } | COPILOT_AGENT_SESSION_ID=one '%s' mcp 2>'%s'", hello, testenv.Binary, log))
	e.Run("run", "bob", "--", "copilot")
	testenv.Eventually(t, "the server says so while it runs", func() bool { return strings.Contains(contentOf(log), "hooks cannot reach this server") })
	e.Run("stop", "bob")
}
