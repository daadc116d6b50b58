package clis

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
)

// Codex has no step for approval: it goes by the tools' annotations.
func init() {
	support(&cli{
		name:             "codex",
		title:            "Codex",
		locate:           newestCodex,
		server:           func() serverStep { return codexServer() },
		homeVariables:    []string{"CODEX_HOME"},
		client:           "codex-mcp-client",
		behavior:         codexBehavior,
		host:             codexHost,
		sessionVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID"},
		oneShot:          codexOneShot,
		withName:         codexWithName,
	})
}

// newestCodex finds the Windows app's codex.exe, which moves with each update.
func newestCodex() string {
	if runtime.GOOS != "windows" {
		return ""
	}
	var newest string
	var newestTime time.Time
	bin := filepath.Join(os.Getenv("LOCALAPPDATA"), "OpenAI", "Codex", "bin")
	folders, _ := os.ReadDir(bin)
	for _, folder := range folders {
		path := filepath.Join(bin, folder.Name(), "codex.exe")
		info, err := os.Stat(path)
		if err == nil && !strings.HasPrefix(folder.Name(), ".") && info.ModTime().After(newestTime) {
			newest = path
			newestTime = info.ModTime()
		}
	}
	return newest
}

func codexServer() serverEntry {
	return serverEntry{
		file: filepath.Join(envOr("CODEX_HOME", home(".codex")), "config.toml"),
		list: configfile.Path{"mcp_servers"},
	}
}

// codexBehavior avoids the stateless protocol, under which Codex shares one server among its terminals.
func codexBehavior() Behavior { return Behavior{InitializeOverStdio: true} }

// codexOverride returns the arguments that merge fields into Codex's servers for
// one run. It is one table, because -c splits its key at every dot, even a quoted one.
func codexOverride[Fields any](servers map[string]Fields) []string {
	return []string{"-c", "mcp_servers=" + configfile.InlineTOML(servers)}
}

// codexWithName takes Codex off its shared daemon, which passes a server neither
// this terminal's variables nor its lifetime.
func codexWithName(args []string, name string) []string {
	own := codexNameOverride(name)
	if !slices.Contains(args, "--no-daemon") {
		own = append(own, "--no-daemon")
	}
	return append(own, args...)
}

// codexNameOverride gives earshot's entry the name. Codex will not start with
// an entry that has only variables, so a missing one is defined whole.
func codexNameOverride(name string) []string {
	type onlyEnv struct {
		Env variables `json:"env"`
	}
	found, _ := lookup("codex").registered() // Codex reports a bad file itself
	if found != nil && found.isOverHTTP() {
		return nil // its name is in its URL
	}
	if found != nil {
		return codexOverride(map[string]onlyEnv{found.name: {Env: variables{"EARSHOT_NAME": name}}})
	}
	binary, err := ownPath()
	if err != nil {
		return nil
	}
	whole := newLaunch(binary)
	whole.Env["EARSHOT_NAME"] = name
	return codexOverride(map[string]launch{serverName: whole})
}

// codexOneShot turns the user's MCP servers off, since the sandbox does not cover them.
func codexOneShot(prompt, _ string) (run, error) {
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
	// Without -s, a trusted folder is writable.
	args := strings.Fields("exec --skip-git-repo-check -s read-only --ephemeral")
	return run{args: slices.Concat(args, codexOverride(servers), []string{"-"}), stdin: prompt}, nil
}
