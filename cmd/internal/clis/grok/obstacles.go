package grok

import (
	"os"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/setup"
)

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	o.StopsIfListed(found.Name, []string{userConfig()}, "disabled_mcp_servers")

	profile, cause := sandbox()
	if profile == "" {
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

// sandbox returns the profile that Grok runs under, or "", and the setting that chooses it.
func sandbox() (profile, cause string) {
	system := cli.SystemRoot + "/etc/grok/"
	setIn := func(files ...string) (string, string) {
		value, file := cli.Setting[string](files, "sandbox", "profile")
		return value, "sandbox.profile in " + file
	}
	profile, cause = setIn(system+"requirements.toml", configPath("requirements.toml")) // these hold even against the variable
	if profile == "" {
		profile, cause = os.Getenv("GROK_SANDBOX"), "GROK_SANDBOX"
	}
	if profile == "" {
		profile, cause = setIn(userConfig(), configPath("managed_config.toml"), system+"managed_config.toml")
	}
	if profile == "off" {
		return "", ""
	}
	return profile, cause
}
