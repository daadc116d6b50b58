package clis

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// grokOneShot takes away the two tools by which Grok reaches MCP servers.
func grokOneShot(t turn) (run, error) {
	prompt := filepath.Join(t.scratch, "prompt.txt")
	if err := os.WriteFile(prompt, []byte(t.prompt), 0o600); err != nil {
		return run{}, err
	}
	args := strings.Fields("--verbatim --tools read_file,grep,list_dir --disallowed-tools search_tool,use_tool --permission-mode dontAsk --prompt-file")
	r := run{args: append(args, prompt)}
	standIn := filepath.Join(t.scratch, "home")
	r.env = grokWithoutOthersPrograms()
	// In its sandbox Grok refuses links, and could save neither a session nor a renewed token outside the stand-in.
	if !grokIsSandboxed() && grokHomeWithoutPrograms(standIn) == nil {
		auth := envOr("GROK_AUTH_PATH", grokPath("auth.json")) // a renewed token must not be lost with the stand-in
		r.env = append(r.env, "GROK_HOME="+standIn, "GROK_AUTH_PATH="+auth)
	} else {
		r.writes = grokProgramsThatStay(t, r.env)
	}
	if t.session != "" {
		r.args = append(r.args, "--resume", t.session)
	}
	if t.fork {
		r.args = append(r.args, "--fork-session")
		r.deleteSession = func(id string, runCLI func(...string)) { runCLI("sessions", "delete", id) }
	}
	if t.fork || t.keep && t.session == "" {
		r.session = newUUID()
		r.args = append(r.args, "--session-id", r.session)
	}
	return r, nil
}

// grokWithoutOthersPrograms turns off what Grok takes from other CLIs' settings, and from projects that it does not trust.
func grokWithoutOthersPrograms() []string {
	env := []string{"GROK_FOLDER_TRUST=1", "GROK_MEMORY=0", "GROK_DISABLE_AUTOUPDATER=1"}
	for _, other := range []string{"CLAUDE", "CURSOR", "CODEX"} {
		env = append(env, "GROK_"+other+"_HOOKS_ENABLED=0", "GROK_"+other+"_MCPS_ENABLED=0")
	}
	return env
}

func grokIsSandboxed() bool {
	profile := os.Getenv("GROK_SANDBOX")
	for _, file := range []string{grokPath("config.toml"), grokPath("managed_config.toml"), grokPath("requirements.toml"), "/etc/grok/managed_config.toml", "/etc/grok/requirements.toml"} {
		if profile == "" {
			_, _ = configfile.Read(file, configfile.Path{"sandbox", "profile"}, &profile) // Grok reports a bad file itself
		}
	}
	return profile != "" && profile != "off"
}

// grokProgramsThatStay is the [run.writes] of a run that has no stand-in. Grok tells what it would start.
func grokProgramsThatStay(t turn, env []string) string {
	type program struct {
		Name, Target string
		Disabled     bool
	}
	var found struct{ Hooks, McpServers []program }
	stdout, _ := t.runCLI(run{args: []string{"inspect", "--json"}, env: env, modelless: true}) // a failure prints no JSON
	if json.Unmarshal([]byte(stdout), &found) != nil {
		return "`grok inspect --json` does not tell which hooks it has"
	}
	var own []hookGroup
	_, _ = configfile.Read(grokHooks().file, configfile.Path{"hooks", "Stop"}, &own) // all of earshot's hooks run one command
	for _, p := range slices.Concat(found.Hooks, found.McpServers) {
		isOwn := p.Name == serverName || len(own) > 0 && len(own[0].Hooks) > 0 && p.Target == own[0].Hooks[0].Command
		if !isOwn && !p.Disabled {
			return fmt.Sprintf("it would start %.80q, which cannot be turned off in its sandbox, or without links", p.Target)
		}
	}
	if envrc := filepath.Join(t.cwd, ".envrc"); isFile(envrc) {
		return "it may run " + envrc
	}
	return ""
}

// grokLockdown covers the plugins that Grok finds among Claude Code's.
const grokLockdown = "allow_managed_hooks_only = true\nallow_managed_mcp_servers_only = true\n"

// grokHomeWithoutPrograms has the user's settings and sessions, and trusts no folder.
func grokHomeWithoutPrograms(standIn string) error {
	config := filepath.Join(standIn, "config.toml")
	err := errors.Join(
		os.MkdirAll(grokPath("sessions"), 0o700),
		linkFolder(grokPath(), standIn, "config.toml", "trusted_folders.toml", "hooks", "hooks-paths", "plugins", "installed-plugins", "agents", "lsp.json", "leader.sock", "leader.lock"),
		copySettings(grokPath("config.toml"), config, configfile.Path{"hooks"}, configfile.Path{"mcp_servers"}, configfile.Path{"plugins"}, configfile.Path{"agent"}, configfile.Path{"cli", "use_leader"}),
	)
	if err != nil {
		return err
	}
	managed := filepath.Join(standIn, "managed_config.toml")
	if theirs, _ := os.ReadFile(managed); len(theirs) == 0 { // an organization's own stays as it is
		// Grok's sandbox leaves an empty one, which must not be written through its link.
		if err := os.RemoveAll(managed); err != nil {
			return err
		}
		err = os.WriteFile(managed, []byte(grokLockdown), 0o600)
	}
	return errors.Join(err, setSetting(config, configfile.Path{"session", "load_envrc"}, false))
}
