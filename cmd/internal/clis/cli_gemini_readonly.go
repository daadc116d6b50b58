package clis

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// geminiConfig is what a run must know of one of Gemini's settings files.
type geminiConfig struct {
	PolicyPaths []string                   `json:"policyPaths"`
	Hooks       map[string]json.RawMessage `json:"hooks"`
	HooksConfig struct {
		Enabled *bool `json:"enabled"`
	} `json:"hooksConfig"`
	Tools struct {
		DiscoveryCommand string          `json:"discoveryCommand"`
		Sandbox          json.RawMessage `json:"sandbox"`
	} `json:"tools"`
}

func readGeminiConfig(file string) (geminiConfig, error) {
	var config geminiConfig
	_, err := configfile.Read(file, nil, &config)
	return config, err
}

// hasHooks leaves out earshot's own, which find no server in a run.
func (c geminiConfig) hasHooks() bool {
	for _, event := range c.Hooks {
		var groups []struct{ Hooks []struct{ Name string } }
		_ = json.Unmarshal(event, &groups) // some keys are no events
		for _, group := range groups {
			if slices.ContainsFunc(group.Hooks, func(hook struct{ Name string }) bool { return hook.Name != serverName }) {
				return true
			}
		}
	}
	return false
}

// geminiReadOnly plans a run that has only reading tools, and no MCP servers, extensions or hooks.
func geminiReadOnly(t turn) (run, error) {
	projectFile := filepath.Join(t.cwd, ".gemini", "settings.json")
	user, userErr := readGeminiConfig(geminiSettings())
	project, projectErr := readGeminiConfig(projectFile)
	if err := errors.Join(userErr, projectErr); err != nil {
		return run{}, err
	}
	policies := filepath.Join(t.scratch, "policies")
	paths := slices.Concat(geminiPolicyPaths(user.PolicyPaths, t.cwd), geminiPolicyPaths(project.PolicyPaths, t.cwd)[:len(project.PolicyPaths)])
	if err := writeGeminiPolicies(policies, paths); err != nil {
		return run{}, err
	}
	r := run{args: strings.Fields("--approval-mode default --allowed-tools __none__ --allowed-mcp-server-names __none__ --extensions none")}
	r.args = append(r.args, "--policy", policies)

	// Gemini passes over a policy that its sandbox hides from it.
	r.env = []string{"SANDBOX_MOUNTS=" + os.Getenv("SANDBOX_MOUNTS") + "," + policies}
	if os.Getenv("SEATBELT_PROFILE") != "" {
		r.args = append(r.args, "--include-directories", policies)
	}
	if sandbox := cmp.Or(os.Getenv("GEMINI_SANDBOX"), string(project.Tools.Sandbox), string(user.Tools.Sandbox)); strings.Contains(strings.ToLower(sandbox), "lxc") {
		r.writes = "a policy cannot be passed into its LXC sandbox"
	}

	hasHooks := user.hasHooks() || project.hasHooks()
	if hasHooks || user.Tools.DiscoveryCommand != "" {
		standIn := filepath.Join(t.scratch, "home")
		if err := geminiHomeWithoutPrograms(standIn); err != nil {
			r.writes = hooksStay(err)
			return r, nil
		}
		r.env = append(r.env, "GEMINI_CLI_HOME="+standIn)
	}
	// A project's settings come before the user's, and no flag comes before those.
	enablesHooks := project.HooksConfig.Enabled != nil && *project.HooksConfig.Enabled
	if projectFile != geminiSettings() && (enablesHooks && project.hasHooks() || project.Tools.DiscoveryCommand != "") {
		r.writes = projectFile + " has it run programs, by hooksConfig.enabled or tools.discoveryCommand"
	}
	return r, nil
}

func geminiHomeWithoutPrograms(standIn string) error {
	dir := filepath.Join(standIn, ".gemini")
	settings := filepath.Join(dir, "settings.json")
	err := errors.Join(
		os.MkdirAll(filepath.Join(geminiDir(), "tmp"), 0o700), // for the sessions, which must outlast the stand-in
		linkFolder(filepath.Dir(geminiDir()), standIn, ".gemini"),
		linkFolder(geminiDir(), dir, "settings.json"),
		copySettings(geminiSettings(), settings, configfile.Path{"hooks"}, configfile.Path{"tools", "discoveryCommand"}),
	)
	if err != nil {
		return err
	}
	return setSetting(settings, configfile.Path{"hooksConfig", "enabled"}, false)
}
