package clis

import (
	"errors"
	"os"
	"path/filepath"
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
	if err := grokHomeWithoutPrograms(standIn); err != nil {
		r.writes = hooksStay(err)
	} else {
		r.env = grokVariablesFor(standIn)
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

// grokVariablesFor also turns off what Grok takes from projects and from other CLIs' settings.
func grokVariablesFor(standIn string) []string {
	env := []string{
		"GROK_HOME=" + standIn,
		"GROK_AUTH_PATH=" + envOr("GROK_AUTH_PATH", grokPath("auth.json")), // a renewed token must not be lost with the stand-in
		"GROK_FOLDER_TRUST=1", "GROK_MEMORY=0", "GROK_DISABLE_AUTOUPDATER=1",
	}
	for _, other := range []string{"CLAUDE", "CURSOR", "CODEX"} {
		env = append(env, "GROK_"+other+"_HOOKS_ENABLED=0", "GROK_"+other+"_MCPS_ENABLED=0")
	}
	return env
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
	if _, missing := os.Lstat(managed); missing != nil { // an organization's own stays as it is
		err = os.WriteFile(managed, []byte(grokLockdown), 0o600)
	}
	return errors.Join(err, setSetting(config, configfile.Path{"session", "load_envrc"}, false))
}
