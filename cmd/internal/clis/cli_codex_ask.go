package clis

import (
	"strings"

	"earshot/cmd/internal/configfile"
)

// codexOneShot turns the user's MCP servers and hooks off, since the sandbox does not cover them.
func codexOneShot(t turn) (run, error) {
	// Without -s, a trusted folder is writable.
	r := run{args: strings.Fields("exec --skip-git-repo-check -s read-only"), stdin: t.prompt}
	if t.keep {
		r.args = append(r.args, "--json")
		r.parse = parseCodexEvents
	} else {
		r.args = append(r.args, "--ephemeral")
	}
	r.args = append(r.args, codexWithoutServers()...)
	r.args = append(r.args, "-c", "features.hooks=false") // unlike --disable, this suits a Codex that has no hooks
	switch {
	case t.fork:
		r.args = append(r.args, "fork", t.session)
	case t.session != "":
		r.args = append(r.args, "resume", t.session)
	}
	r.args = append(r.args, "-")
	return r, nil
}

func codexWithoutServers() []string {
	type disabled struct {
		Command string `json:"command,omitempty"`
		Enabled bool   `json:"enabled"`
	}
	// A project may define earshot too. An entry that nothing else defines needs a command.
	servers := map[string]disabled{serverName: {Command: "true"}}
	var configured map[string]struct{}
	config := codexServer()
	_, _ = configfile.Read(config.file, config.list, &configured) // Codex reports a bad file itself
	for name := range configured {
		servers[name] = disabled{}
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
