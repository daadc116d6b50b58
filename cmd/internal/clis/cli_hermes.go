package clis

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
)

// Hermes is supported from its documentation and source alone.
func init() {
	support(&cli{
		name:     "hermes",
		title:    "Hermes",
		server:   hermesServer,
		note:     "Hermes trusts a server as a whole, so it is not offered `ask`. " + cannotWake,
		client:   "mcp", // the Python SDK's default, so other clients that keep it get the same care
		behavior: hermesBehavior,
		oneShot:  hermesOneShot,
		writes:   "it has no read-only mode",
	})
}

func hermesServer() serverStep {
	return serverEntry{file: filepath.Join(hermesDir(), "config.yaml"), list: configfile.Path{"mcp_servers"}}
}

// hermesDir returns the folder of the profile that `hermes` starts with. Each has settings of its own.
func hermesDir() string {
	root := home(".hermes")
	if runtime.GOOS == "windows" {
		root = filepath.Join(envOr("LOCALAPPDATA", home("AppData", "Local")), "hermes")
	}
	root = envOr("HERMES_HOME", root)
	// `hermes profile use` writes this. It is absent where HERMES_HOME is itself a profile.
	active, _ := os.ReadFile(filepath.Join(root, "active_profile"))
	name := strings.ToLower(strings.TrimSpace(string(active)))
	profile := filepath.Join(root, "profiles", name)
	if name == "" || name == "default" || !isDir(profile) {
		return root
	}
	return profile
}

// hermesBehavior allows for a timeout of two minutes.
func hermesBehavior() Behavior {
	return Behavior{NeverCancels: true, AsksNoApproval: true, LongestWait: 110 * time.Second}
}

// hermesOneShot names the default toolset, which leaves MCP servers out.
func hermesOneShot(t turn) (run, error) {
	return run{args: strings.Fields("chat -Q --toolsets hermes-cli --query-file -"), stdin: t.prompt}, nil
}
