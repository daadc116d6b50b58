package clis

import (
	"os"
	"path/filepath"

	"earshot/cmd/internal/configfile"
)

func codexManagedFile(name string) string {
	windows := filepath.Join(os.Getenv("ProgramData"), "OpenAI", "Codex")
	return filepath.Join(managedFolder("/etc/codex", "/etc/codex", windows), name)
}

// codexHooksTurnedOff returns the setting that keeps the user's hooks from running, or "".
func codexHooksTurnedOff() string {
	requirements := codexManagedFile("requirements.toml")
	if only, _ := setting[bool]([]string{requirements}, "allow_managed_hooks_only"); only {
		return requirements + " sets allow_managed_hooks_only"
	}
	files := []string{requirements, codexManagedFile("managed_config.toml"), codexConfig(), codexManagedFile(codexConfigName)}
	for _, feature := range []string{"hooks", "codex_hooks"} { // the second is its former name
		switch on, file := setting[bool](files, "features", feature); {
		case on:
			return ""
		case file != "":
			return file + " has " + feature + " = false under [features]"
		}
	}
	return ""
}

func codexObstacles(o *obstacles, found *entry) {
	allowed, file := setting[map[string]struct{}]([]string{codexManagedFile("requirements.toml")}, "mcp_servers")
	if _, isAllowed := allowed[found.name]; file != "" && !isAllowed {
		o.stops(file + " leaves " + found.name + " out of mcp_servers")
	}
	o.hidesTools(codexServer(), found.name, "enabled_tools", "disabled_tools")
	o.limits(callsOtherEntry("codex", codexHooks(), found))
	if fixed := found.Env[codexHome]; fixed != "" && !configfile.Same(fixed, codexDir()) {
		o.limits("its entry sets " + codexHome + " to " + fixed + ", which is another account's, so mail cannot wake it: run `earshot setup codex`")
	}
}
