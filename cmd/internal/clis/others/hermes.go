package others

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// Hermes describes Hermes.
// Hermes is supported from its documentation and source alone.
func Hermes() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:  "hermes",
			Title: "Hermes",
		},
		Setup: setup.CLI{
			Server: hermesServer,
			Note:   "Hermes trusts a server as a whole, so it is not offered `ask`. " + setup.CannotWake,
		},
		Host: host.CLI{
			Client:   "mcp",                                                                                   // the Python SDK's default, so other clients that keep it get the same care
			Behavior: host.Behavior{NeverCancels: true, AsksNoApproval: true, LongestWait: 110 * time.Second}, // its timeout is two minutes
		},
		Ask: ask.CLI{
			OneShot: hermesOneShot,
			Writes:  "it has no read-only mode",
		},
	}
}

func hermesServer() setup.ServerStep {
	return setup.ServerEntry{File: filepath.Join(hermesDir(), "config.yaml"), List: configfile.Path{"mcp_servers"}}
}

// hermesDir returns the folder of the profile that `hermes` starts with. Each has settings of its own.
func hermesDir() string {
	root := cli.Home(".hermes")
	if runtime.GOOS == "windows" {
		root = filepath.Join(cli.EnvOr("LOCALAPPDATA", cli.Home("AppData", "Local")), "hermes")
	}
	root = cli.EnvOr("HERMES_HOME", root)
	// `hermes profile use` writes this. It is absent where HERMES_HOME is itself a profile.
	active, _ := os.ReadFile(filepath.Join(root, "active_profile"))
	name := strings.ToLower(strings.TrimSpace(string(active)))
	profile := filepath.Join(root, "profiles", name)
	if name == "" || name == "default" || !cli.IsDir(profile) {
		return root
	}
	return profile
}

// hermesOneShot names the default toolset, which leaves MCP servers out.
func hermesOneShot(t ask.Turn) (ask.Run, error) {
	return ask.Run{Args: strings.Fields("chat -Q --toolsets hermes-cli --query-file -"), Stdin: t.Prompt}, nil
}
