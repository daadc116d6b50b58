package clis

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"earshot/mesh"
)

func init() {
	support(&cli{
		name: "codex", title: "Codex", client: "codex-mcp-client", locate: newestCodex,
		private: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID"},
		// Under the stateless protocol, Codex shares one server among its terminals.
		behavior: func() Behavior { return Behavior{InitializeOverStdio: true} },
		register: registerCodex, host: codexHost, oneShot: codexOneShot, named: codexNamed,
	})
}

func codexConfig() string { return filepath.Join(settingsDir("CODEX_HOME", ".codex"), "config.toml") }

// newestCodex finds the Windows app's codex.exe, which moves with each update.
func newestCodex() (newest string) {
	if runtime.GOOS != "windows" {
		return ""
	}
	var when time.Time
	bin := filepath.Join(os.Getenv("LOCALAPPDATA"), "OpenAI", "Codex", "bin")
	folders, _ := os.ReadDir(bin)
	for _, folder := range folders {
		path := filepath.Join(bin, folder.Name(), "codex.exe")
		if info, err := os.Stat(path); err == nil && !strings.HasPrefix(folder.Name(), ".") && info.ModTime().After(when) {
			newest, when = path, info.ModTime()
		}
	}
	return newest
}

// registerCodex has nothing to approve: Codex goes by the tools' annotations.
func registerCodex(in *installer) error {
	// `codex mcp add` forgets the user's own keys in the entry, such as env_vars.
	var before serverList[map[string]any]
	file := codexConfig()
	_ = readSettings(file, &before) // viaCommand reports a bad file
	theirs := before.Servers["earshot"]
	maps.DeleteFunc(theirs, func(key string, _ any) bool { return key == "command" || key == "args" || key == "env" })
	if err := in.viaCommand(file); err != nil || !in.changed || in.Remove || len(theirs) == 0 || theirs["url"] != nil {
		return err
	}
	const header = "[mcp_servers.earshot]\n"
	table := bytes.NewBufferString(header)
	if err := toml.NewEncoder(table).SetTablesInline(true).Encode(theirs); err != nil {
		return err
	}
	return in.edit("your own keys for it", file, table.String(), func(text []byte) ([]byte, error) {
		return bytes.Replace(text, []byte(header), table.Bytes(), 1), nil
	})
}

// codexNamed takes Codex off its shared daemon, which passes a server neither
// this terminal's variables nor its lifetime.
func codexNamed(args []string, name string) []string {
	own := []string{"-c", "mcp_servers.earshot.env.EARSHOT_NAME='" + name + "'"}
	if !slices.Contains(args, "--no-daemon") {
		own = append(own, "--no-daemon")
	}
	return append(own, args...)
}

// codexHost reads a call's _meta. Each thread, also a subagent's, has a server of its own.
func codexHost(client Client) Host {
	var meta struct {
		Thread  string `json:"threadId"`
		Session string `json:"sessionId"`
		Turn    struct {
			Source  string `json:"thread_source"`
			Trigger string `json:"turn_trigger"`
		} `json:"x-codex-turn-metadata"`
	}
	_ = json.Unmarshal([]byte(jsonText(client.Meta)), &meta) // what is missing means no bell
	switch {
	case meta.Thread == "":
		return Host{Route: noBell("Codex names its thread only in a tool call, so it can be woken from its first one on")}
	case meta.Turn.Source == "subagent" || cmp.Or(meta.Session, meta.Thread) != meta.Thread:
		return Host{Route: noBell("a subagent of Codex cannot be woken")}
	case meta.Turn.Trigger == "exec":
		return Host{Resume: meta.Thread, Route: noBell("a one-shot run of Codex (exec) cannot be woken")}
	}
	codex := lookup("codex")
	if _, err := codex.program(); err != nil {
		return Host{Resume: meta.Thread, Route: noBell(err.Error() + ", then run `earshot setup codex`")}
	}
	return Host{Resume: meta.Thread, Route: mesh.Route{
		Name: "codex-queue",
		Why:  "`codex queue` puts a bell into this thread. After Esc, Codex holds its queue until the next typed prompt.",
		Ring: func(ctx context.Context, bell string) error {
			ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
			defer cancel()
			program, err := codex.program()
			if err == nil {
				_, err = output(command(ctx, program, "queue", "--thread", meta.Thread, "--message="+bell))
			}
			if err != nil {
				return fmt.Errorf("`codex queue` failed (%w); if Codex is current and CODEX_HOME is set, run `earshot setup codex` with it", err)
			}
			return nil
		},
	}}
}

func codexOneShot(r *run) error {
	// Without -s, a trusted folder is writable. The sandbox does not cover MCP
	// servers, so the user's are turned off, earshot's even if a project defines it.
	r.args = strings.Fields("exec --skip-git-repo-check -s read-only --ephemeral")
	var config serverList[any]
	_ = readSettings(codexConfig(), &config) // Codex reports a bad file itself
	if config.Servers["earshot"] == nil {
		r.args = append(r.args, "-c", "mcp_servers.earshot={command='true',enabled=false}")
	}
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		r.args = append(r.args, "-c", "mcp_servers."+name+".enabled=false")
	}
	r.args = append(r.args, "-")
	return nil
}
