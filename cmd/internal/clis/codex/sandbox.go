package codex

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/state"
	"earshot/internal/lazy"
)

// readOnly returns the arguments for a sandbox that no command can leave. A command that one of the
// user's rules allows would run outside it, and -s would drop the paths that their permission profile hides.
func readOnly(t ask.Turn) ([]string, error) {
	paths, hasProfile := pathsOfProfile(configLayers(t.Cwd))
	if !hasProfile && !rulesForbid(t.Cwd) {
		return strings.Fields("--ignore-rules -s read-only"), nil
	}
	// The rules must stay. Codex keeps every command in a sandbox that hides a path, so this one hides an empty file.
	hidden := filepath.Join(t.Scratch, "hidden")
	if err := os.WriteFile(hidden, nil, 0o600); err != nil {
		return nil, err
	}
	paths[hidden] = json.RawMessage(`"deny"`)
	profile := "earshot-" + rand.Text() // a name that no settings add to
	return []string{
		"-c", "sandbox_mode='read-only'", // for a Codex that has no profiles
		"-c", "default_permissions='" + profile + "'",
		"-c", "permissions." + profile + ".filesystem=" + configfile.InlineTOML(paths),
	}, nil
}

// configLayers lists the folders from which Codex may take settings and rules, the weakest first.
func configLayers(cwd string) []string {
	layers := []string{"/etc/codex", configDir()}
	for _, dir := range state.UpFrom(cwd) {
		if dir != cli.Home() {
			layers = append(layers, filepath.Join(dir, ".codex"))
		}
	}
	return layers
}

var forbiddingRule = lazy.Regexp(`forbidden|prompt|deny`)

func rulesForbid(cwd string) bool {
	for _, layer := range configLayers(cwd) {
		for _, file := range cli.FilesIn(layer, "rules/*.rules") {
			rules, err := os.ReadFile(file)
			if err != nil || forbiddingRule().Match(rules) {
				return true
			}
		}
	}
	return false
}

// pathsOfProfile returns what a run may read: all, or what the user's own permission profile lets it read or write.
// Projects can only take from that, since Codex may not trust them.
func pathsOfProfile(layers []string) (paths map[string]json.RawMessage, hasProfile bool) {
	paths = map[string]json.RawMessage{":root": json.RawMessage(`"read"`)}
	for i, layer := range layers {
		isProject := i > slices.Index(layers, configDir())
		profiles := profileChain(filepath.Join(layer, "config.toml"))
		if !isProject && len(profiles) > 0 && profiles[0].Extends == "" {
			delete(paths, ":root") // it extends none of Codex's own, so lists all that can be read
		}
		for _, profile := range profiles {
			hasProfile = true
			for path, access := range profile.Filesystem {
				if !isProject || denial().Match(access) {
					paths[path] = json.RawMessage(strings.ReplaceAll(string(access), `"write"`, `"read"`))
				}
			}
		}
	}
	return paths, hasProfile
}

var denial = lazy.Regexp(`"(deny|none)"`)

type permissionProfile struct {
	Extends string `json:"extends"`
	// Filesystem has for each path its access, or a table of that for the paths below it.
	Filesystem map[string]json.RawMessage `json:"filesystem"`
}

// profileChain returns the permission profile that a file chooses, after those that it extends.
func profileChain(file string) (chain []permissionProfile) {
	name := cli.SettingIn[string](file, "default_permissions")
	defined := cli.SettingIn[map[string]permissionProfile](file, "permissions")
	for profile, found := defined[name]; found; profile, found = defined[name] {
		delete(defined, name) // which ends a circle
		chain = slices.Insert(chain, 0, profile)
		name = profile.Extends
	}
	return chain
}
