package grok

import (
	"os"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/setup"
)

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	o.StopsIfListed(found.Name, []string{userConfig()}, "disabled_mcp_servers")

	profile, cause := os.Getenv("GROK_SANDBOX"), "GROK_SANDBOX"
	if profile == "" {
		profile, cause = cli.Setting[string]([]string{configPath("requirements.toml"), userConfig(), configPath("managed_config.toml")}, "sandbox", "profile")
		cause = "sandbox.profile in " + cause
	}
	if profile == "" || profile == "off" {
		return
	}
	o.Limits(cause + " keeps it off its leader, so mail cannot wake it")
	profiles := []string{configPath("sandbox.toml")}
	base, _ := cli.Setting[string](profiles, "profiles", profile, "extends")
	if profile != "devbox" && base != "devbox" { // which may write to the home folder
		writable, _ := cli.Setting[[]string](profiles, "profiles", profile, "read_write")
		o.Sandboxed(found, cause, writable, "use a profile in "+profiles[0]+" that has it in read_write")
	}
}
