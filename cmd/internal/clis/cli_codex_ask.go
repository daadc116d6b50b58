package clis

import (
	"path/filepath"
	"slices"

	"earshot/cmd/internal/configfile"
)

// codexUnsandboxed turns off all that acts outside Codex's sandbox, or lets a command out of it.
var codexUnsandboxed = []string{
	"approval_policy='never'", "approvals_reviewer='user'", "notify=[]",
	"features.hooks=false", "features.plugins=false", "features.apps=false", "features.memories=false",
	"features.browser_use=false", "features.computer_use=false", "features.image_generation=false",
	"features.skill_mcp_dependency_install=false",
}

func codexOneShot(t turn) (run, error) {
	sandbox, err := codexReadOnly(t)
	if err != nil {
		return run{}, err
	}
	r := run{args: append([]string{"exec", "--skip-git-repo-check"}, sandbox...), stdin: t.prompt}
	if t.keep {
		r.args = append(r.args, "--json")
		r.parse = parseCodexEvents
	} else {
		r.args = append(r.args, "--ephemeral")
	}
	r.args = append(r.args, codexWithoutServers(t.cwd)...)
	for _, setting := range codexUnsandboxed {
		r.args = append(r.args, "-c", setting)
	}
	switch {
	case t.fork:
		r.args = append(r.args, "fork", t.session)
	case t.session != "":
		r.args = append(r.args, "resume", t.session)
	}
	r.args = append(r.args, "-")
	return r, nil
}

// codexWithoutServers turns the MCP servers off, since the sandbox does not cover them.
func codexWithoutServers(cwd string) []string {
	type server struct {
		Command string `json:"command,omitempty"`
		URL     string `json:"url,omitempty"`
		Enabled bool   `json:"enabled"`
	}
	// An entry that no settings in force define needs a command or a URL, and Codex may not trust a project's.
	servers := map[string]server{serverName: {Command: "true"}}
	for _, layer := range slices.Backward(codexLayers(cwd)) {
		var configured map[string]server
		_, _ = configfile.Read(filepath.Join(layer, "config.toml"), configfile.Path{"mcp_servers"}, &configured) // Codex reports a bad file itself
		for name, entry := range configured {
			switch {
			case layer == codexDir():
				servers[name] = server{}
			case entry.URL != "":
				servers[name] = server{URL: "http://localhost"}
			case entry.Command != "":
				servers[name] = server{Command: "true"}
			}
		}
	}
	return codexOverride(servers)
}

func parseCodexEvents(stdout string) output {
	type event struct {
		Type   string
		Thread string `json:"thread_id"`
		Item   struct{ Type, Text string }
		Error  struct{ Message string }
	}
	var out output
	for _, e := range jsonLines[event](stdout) {
		switch {
		case e.Type == "thread.started":
			out.session = e.Thread
		case e.Type == "item.completed" && e.Item.Type == "agent_message":
			out.answer = e.Item.Text
		case e.Type == "turn.failed":
			out.complaint = e.Error.Message
		}
	}
	return out
}
