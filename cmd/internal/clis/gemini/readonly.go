package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

// runConfig is what a run must know of one of Gemini's settings files.
type runConfig struct {
	PolicyPaths []string                   `json:"policyPaths"`
	Hooks       map[string]json.RawMessage `json:"hooks"`
	HooksConfig struct {
		Enabled bool `json:"enabled"`
	} `json:"hooksConfig"`
	Tools struct {
		DiscoveryCommand string          `json:"discoveryCommand"`
		Sandbox          json.RawMessage `json:"sandbox"`
	} `json:"tools"`
}

// hasHooks leaves out earshot's own, which find no server in a run.
func (c runConfig) hasHooks() bool {
	for _, event := range c.Hooks {
		var groups []struct{ Hooks []struct{ Name string } }
		_ = json.Unmarshal(event, &groups) // some keys are no events
		for _, group := range groups {
			if slices.ContainsFunc(group.Hooks, func(hook struct{ Name string }) bool { return hook.Name != setup.ServerName }) {
				return true
			}
		}
	}
	return false
}

// readOnly plans a run that has only reading tools, and no MCP servers, extensions or hooks.
func readOnly(t ask.Turn) (ask.Run, error) {
	projectFile := filepath.Join(t.Cwd, ".gemini", "settings.json")
	var user, project runConfig
	if _, err := configfile.Read(userSettings(), nil, &user); err != nil {
		return ask.Run{}, fmt.Errorf("%s cannot be read: %w", userSettings(), err)
	}
	if _, err := configfile.Read(projectFile, nil, &project); err != nil {
		return ask.Run{}, fmt.Errorf("%s cannot be read: %w", projectFile, err)
	}
	policies := filepath.Join(t.Scratch, "policies")
	paths := slices.Concat(policyPaths(user.PolicyPaths, t.Cwd), policyPaths(project.PolicyPaths, t.Cwd)[:len(project.PolicyPaths)])
	if err := writePolicies(policies, paths); err != nil {
		return ask.Run{}, err
	}
	r := ask.Run{Args: strings.Fields("--approval-mode default --allowed-tools __none__ --allowed-mcp-server-names __none__ --extensions none")}
	r.Args = append(r.Args, "--policy", policies)

	// Gemini passes over a policy that its sandbox hides from it.
	r.Env = []string{"SANDBOX_MOUNTS=" + os.Getenv("SANDBOX_MOUNTS") + "," + policies}
	if os.Getenv("SEATBELT_PROFILE") != "" {
		r.Args = append(r.Args, "--include-directories", policies)
	}
	if sandbox := cmp.Or(os.Getenv("GEMINI_SANDBOX"), string(project.Tools.Sandbox), string(user.Tools.Sandbox)); strings.Contains(strings.ToLower(sandbox), "lxc") {
		r.Writes = "a policy cannot be passed into its LXC sandbox"
	}

	// A project can give a hook earshot's name.
	isHome := configfile.Same(projectFile, userSettings())
	projectHasHooks := project.hasHooks() || len(project.Hooks) > 0 && !isHome
	if user.hasHooks() || projectHasHooks || user.Tools.DiscoveryCommand != "" {
		standIn := filepath.Join(t.Scratch, "home")
		if err := homeWithoutPrograms(standIn); err != nil {
			r.Writes = ask.HooksStay(err)
			return r, nil
		}
		r.Env = append(r.Env, "GEMINI_CLI_HOME="+standIn)
	}
	// A project's settings come before the user's, and no flag comes before those.
	if project.HooksConfig.Enabled && projectHasHooks || project.Tools.DiscoveryCommand != "" {
		r.Writes = projectFile + " has it run programs, by hooksConfig.enabled or tools.discoveryCommand"
		if isHome { // beside the stand-in, the user's own settings are a project's
			r.Writes += ", when it is asked in your home folder"
		}
	}
	return r, nil
}

func homeWithoutPrograms(standIn string) error {
	dir := filepath.Join(standIn, ".gemini")
	settings := filepath.Join(dir, "settings.json")
	return errors.Join(
		os.MkdirAll(filepath.Join(configDir(), "tmp"), 0o700), // for the sessions, which must outlast the stand-in
		ask.LinkFolder(filepath.Dir(configDir()), standIn, ".gemini"),
		ask.LinkFolder(configDir(), dir, "settings.json"),
		ask.CopySettings(userSettings(), settings, configfile.Path{"hooks"}, configfile.Path{"tools", "discoveryCommand"}),
		ask.SetSetting(settings, configfile.Path{"hooksConfig", "enabled"}, false),
	)
}
