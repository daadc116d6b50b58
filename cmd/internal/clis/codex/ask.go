package codex

import (
	"path/filepath"
	"slices"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/setup"
)

// unsandboxed turns off all that acts outside Codex's sandbox, or lets a command out of it.
var unsandboxed = []string{
	"approval_policy='never'", "approvals_reviewer='user'", "notify=[]",
	"features.hooks=false", "features.plugins=false", "features.apps=false", "features.memories=false",
	"features.browser_use=false", "features.computer_use=false", "features.image_generation=false",
	"features.skill_mcp_dependency_install=false",
}

func oneShot(t ask.Turn) (ask.Run, error) {
	sandbox, err := readOnly(t)
	if err != nil {
		return ask.Run{}, err
	}
	r := ask.Run{Args: append([]string{"exec", "--skip-git-repo-check"}, sandbox...), Stdin: t.Prompt}
	if t.Keep {
		r.Args = append(r.Args, "--json")
		r.Parse = parseEvents
	} else {
		r.Args = append(r.Args, "--ephemeral")
	}
	r.Args = append(r.Args, withoutServers(t.Cwd)...)
	for _, setting := range unsandboxed {
		r.Args = append(r.Args, "-c", setting)
	}
	switch {
	case t.Fork:
		r.Args = append(r.Args, "fork", t.Session)
	case t.Session != "":
		r.Args = append(r.Args, "resume", t.Session)
	}
	r.Args = append(r.Args, "-")
	return r, nil
}

// withoutServers turns the MCP servers off, since the sandbox does not cover them.
func withoutServers(cwd string) []string {
	type server struct {
		Command string `json:"command,omitempty"`
		URL     string `json:"url,omitempty"`
		Enabled bool   `json:"enabled"`
	}
	// An entry that no settings in force define needs a command or a URL, and Codex may not trust a project's.
	servers := map[string]server{setup.ServerName: {Command: "true"}}
	for _, layer := range slices.Backward(configLayers(cwd)) {
		for name, entry := range cli.SettingIn[map[string]server](filepath.Join(layer, configName), "mcp_servers") {
			switch {
			case layer == configDir():
				servers[name] = server{}
			case entry.URL != "":
				servers[name] = server{URL: "http://localhost"}
			case entry.Command != "":
				servers[name] = server{Command: "true"}
			}
		}
	}
	return overrideServers(servers)
}

func parseEvents(stdout string) ask.Output {
	type event struct {
		Type   string
		Thread string `json:"thread_id"`
		Item   struct{ Type, Text string }
		Error  struct{ Message string }
	}
	var out ask.Output
	for _, e := range ask.JSONLines[event](stdout) {
		switch {
		case e.Type == "thread.started":
			out.Session = e.Thread
		case e.Type == "item.completed" && e.Item.Type == "agent_message":
			out.Answer = e.Item.Text
		case e.Type == "turn.failed":
			out.Complaint = e.Error.Message
		}
	}
	return out
}
