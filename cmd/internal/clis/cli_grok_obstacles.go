package clis

import "os"

func grokObstacles(o *obstacles, found *entry) {
	o.stopsIfListed(found.name, []string{grokConfig()}, "disabled_mcp_servers")

	profile, cause := os.Getenv("GROK_SANDBOX"), "GROK_SANDBOX"
	if profile == "" {
		profile, cause = setting[string]([]string{grokPath("requirements.toml"), grokConfig(), grokPath("managed_config.toml")}, "sandbox", "profile")
		cause = "sandbox.profile in " + cause
	}
	if profile == "" || profile == "off" {
		return
	}
	o.limits(cause + " keeps it off its leader, so mail cannot wake it")
	profiles := []string{grokPath("sandbox.toml")}
	base, _ := setting[string](profiles, "profiles", profile, "extends")
	if profile != "devbox" && base != "devbox" { // which may write to the home folder
		writable, _ := setting[[]string](profiles, "profiles", profile, "read_write")
		o.sandboxed(found, cause, writable, "use a profile in "+profiles[0]+" that has it in read_write")
	}
}
