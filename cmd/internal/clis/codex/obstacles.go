package codex

import (
	"os"
	"path/filepath"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

func managedFile(name string) string {
	windows := filepath.Join(os.Getenv("ProgramData"), "OpenAI", "Codex")
	return filepath.Join(cli.ManagedFolder("/etc/codex", "/etc/codex", windows), name)
}

// hooksTurnedOff returns the setting that keeps the user's hooks from running, or "".
func hooksTurnedOff() string {
	requirements := managedFile("requirements.toml")
	if cli.SettingIn[bool](requirements, "allow_managed_hooks_only") {
		return requirements + " sets allow_managed_hooks_only"
	}
	files := []string{requirements, managedFile("managed_config.toml"), userConfig(), managedFile(configName)}
	for _, feature := range []string{"hooks", "codex_hooks"} { // the second is its former name
		switch on, file := cli.Setting[bool](files, "features", feature); {
		case on:
			return ""
		case file != "":
			return file + " has " + feature + " = false under [features]"
		}
	}
	return ""
}

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	allowed, file := cli.Setting[map[string]struct{}]([]string{managedFile("requirements.toml")}, "mcp_servers")
	if _, isAllowed := allowed[found.Name]; file != "" && !isAllowed {
		o.Stops(file + " leaves " + found.Name + " out of mcp_servers")
	}
	o.HidesTools(serverStep(), found.Name, "enabled_tools", "disabled_tools")
	o.Limits(setup.CallsOtherEntry("codex", currentHooks(), found))
	if fixed := found.Env[homeVariable]; fixed != "" && !configfile.Same(fixed, configDir()) {
		o.Limits("its entry sets " + homeVariable + " to " + fixed + ", which is another account's, so mail cannot wake it: run `earshot setup codex`")
	}
}
