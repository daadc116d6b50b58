package grok

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/state"
)

// oneShot takes away the two tools by which Grok reaches MCP servers.
func oneShot(t ask.Turn) (ask.Run, error) {
	prompt := filepath.Join(t.Scratch, "prompt.txt")
	if err := os.WriteFile(prompt, []byte(t.Prompt), 0o600); err != nil {
		return ask.Run{}, err
	}
	args := strings.Fields("--verbatim --tools read_file,grep,list_dir --disallowed-tools search_tool,use_tool --permission-mode dontAsk --prompt-file")
	r := ask.Run{Args: append(args, prompt)}
	standIn := filepath.Join(t.Scratch, "home")
	r.Env = withoutOthersPrograms()
	// In its sandbox Grok refuses links, and could save neither a session nor a renewed token outside the stand-in.
	if profile, _ := sandbox(); profile == "" && homeWithoutPrograms(standIn) == nil {
		auth := cli.EnvOr("GROK_AUTH_PATH", configPath("auth.json")) // a renewed token must not be lost with the stand-in
		r.Env = append(r.Env, "GROK_HOME="+standIn, "GROK_AUTH_PATH="+auth)
	} else {
		r.Writes = programsThatStay(t, r.Env)
	}
	if t.Session != "" {
		r.Args = append(r.Args, "--resume", t.Session)
	}
	if t.Fork {
		r.Args = append(r.Args, "--fork-session")
		r.DeleteSession = func(id string, runCLI func(...string)) { runCLI("sessions", "delete", id) }
	}
	if t.Fork || t.Keep && t.Session == "" {
		r.Session = cli.NewUUID()
		r.Args = append(r.Args, "--session-id", r.Session)
	}
	return r, nil
}

// withoutOthersPrograms turns off what Grok takes from other CLIs' settings, and from projects that it does not trust.
func withoutOthersPrograms() []string {
	env := []string{"GROK_FOLDER_TRUST=1", "GROK_MEMORY=0", "GROK_DISABLE_AUTOUPDATER=1"}
	for _, other := range []string{"CLAUDE", "CURSOR", "CODEX"} {
		env = append(env, "GROK_"+other+"_HOOKS_ENABLED=0", "GROK_"+other+"_MCPS_ENABLED=0")
	}
	return env
}

// programsThatStay is the [ask.Run.Writes] of a run that has no stand-in. Grok tells what it would start.
func programsThatStay(t ask.Turn, env []string) string {
	type program struct {
		Name, Target string
		Disabled     bool
	}
	var found struct{ Hooks, McpServers []program }
	stdout, _ := t.RunCLI(ask.Run{Args: []string{"inspect", "--json"}, Env: env, Modelless: true}) // a failure prints no JSON
	if json.Unmarshal([]byte(stdout), &found) != nil {
		return "`grok inspect --json` does not tell which hooks it has"
	}
	own := cli.SettingIn[[]setup.HookGroup](hooksFile().File, "hooks", "Stop") // all of earshot's hooks run one command
	for _, p := range slices.Concat(found.Hooks, found.McpServers) {
		isOwn := p.Name == setup.ServerName && isOwnServer(p.Target, t.Cwd) || len(own) > 0 && len(own[0].Hooks) > 0 && p.Target == own[0].Hooks[0].Command
		if !isOwn && !p.Disabled {
			return fmt.Sprintf("it would start %.80q, which cannot be turned off in its sandbox, or without links", p.Target)
		}
	}
	if envrc := filepath.Join(t.Cwd, ".envrc"); cli.IsFile(envrc) {
		return "it may run " + envrc
	}
	return ""
}

// isOwnServer is false if a project has put a program, or arguments, of its own under earshot's name.
func isOwnServer(command, cwd string) bool {
	for _, dir := range state.UpFrom(cwd) {
		file := filepath.Join(dir, ".grok", "config.toml")
		if !configfile.Same(file, userConfig()) && cli.SettingIn[json.RawMessage](file, "mcp_servers", setup.ServerName) != nil {
			return false
		}
	}
	return command == cli.SettingIn[string](userConfig(), "mcp_servers", setup.ServerName, "command")
}

// lockdown covers the plugins that Grok finds among Claude Code's.
const lockdown = "allow_managed_hooks_only = true\nallow_managed_mcp_servers_only = true\n"

// homeWithoutPrograms has the user's settings and sessions, and trusts no folder.
func homeWithoutPrograms(standIn string) error {
	config := filepath.Join(standIn, "config.toml")
	err := errors.Join(
		os.MkdirAll(configPath("sessions"), 0o700),
		ask.LinkFolder(configPath(), standIn, "config.toml", "trusted_folders.toml", "hooks", "hooks-paths", "plugins", "installed-plugins", "agents", "lsp.json", "leader.sock", "leader.lock"),
		ask.CopySettings(userConfig(), config, configfile.Path{"hooks"}, configfile.Path{"mcp_servers"}, configfile.Path{"plugins"}, configfile.Path{"agent"}, configfile.Path{"cli", "use_leader"}),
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
		err = os.WriteFile(managed, []byte(lockdown), 0o600)
	}
	return errors.Join(err, ask.SetSetting(config, configfile.Path{"session", "load_envrc"}, false))
}
