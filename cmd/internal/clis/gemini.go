package clis

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"earshot/mesh"
)

func init() {
	support(&cli{
		name: "gemini", title: "Gemini CLI", client: "gemini-cli-mcp-client",
		private:  []string{"TMUX", "TMUX_PANE"},
		behavior: func() Behavior { return Behavior{NeverCancels: true} },
		register: registerGemini, host: geminiHost, oneShot: geminiOneShot,
	})
}

// registerGemini avoids `gemini mcp add`, which writes the values of other
// servers' $VARIABLES into the file. Its trust flag would cover ask, so a policy approves the tools.
func registerGemini(in *installer) error {
	dir := filepath.Join(settingsDir("GEMINI_CLI_HOME", ""), ".gemini")
	if err := in.viaJSON(filepath.Join(dir, "settings.json")); err != nil {
		return err
	}
	in.note("mail wakes it only inside tmux, and in a folder that it trusts: earshot run NAME -- gemini")
	return in.own("approval of the messaging tools", filepath.Join(dir, "policies", "earshot.toml"),
		"# Written by `earshot setup`.\n[[rule]]\nmcpName = \"earshot\"\ntoolName = "+jsonText(MessagingTools)+"\ndecision = \"allow\"\npriority = 100\n")
}

// readOnlyPolicy is needed because Gemini's plan mode can still write.
const readOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
`

func geminiOneShot(r *run) error {
	policy := filepath.Join(r.scratch, "read-only.toml")
	r.args = []string{"--policy", policy, "--allowed-mcp-server-names", "__none__", "-o", "json"}
	// A bare @word would pull in any file that resembles it, and a leading slash is a command.
	r.stdin = strings.ReplaceAll(r.stdin, "@", `\@`)
	if strings.HasPrefix(strings.TrimSpace(r.stdin), "/") {
		r.stdin = "Prompt: " + r.stdin
	}
	r.answer = func(stdout string) (answer, complaint string) {
		var result struct {
			Response string
			Error    struct{ Message string }
		}
		if json.Unmarshal([]byte(stdout), &result) != nil {
			return stdout, ""
		}
		return result.Response, result.Error.Message
	}
	return os.WriteFile(policy, []byte(readOnlyPolicy), 0o600)
}

func geminiHost(Client) Host {
	pane := os.Getenv("TMUX_PANE")
	switch {
	case runtime.GOOS == "windows":
		return Host{Route: noBell("Gemini CLI is woken through tmux, which Windows lacks: run both inside WSL")}
	case pane == "" || os.Getenv("TMUX") == "":
		return Host{Route: noBell("Gemini CLI can be woken only inside tmux: start it with `earshot run NAME -- gemini`")}
	}
	return Host{Route: mesh.Route{
		Name: "tmux-nudge", Why: "A bell is typed into this Gemini CLI's prompt once it is idle and empty.",
		Ring: (&nudger{pane: pane}).ring,
	}}
}
