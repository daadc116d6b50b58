package opencode

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/state"
)

// runConfig is what a run must know of one settings file.
type runConfig struct {
	MCP        map[string]struct{} `json:"mcp"`
	Plugin     []json.RawMessage   `json:"plugin"`
	Permission json.RawMessage     `json:"permission"`
}

func (f family) variable(suffix string) string { return strings.ToUpper(f.name) + "_" + suffix }

func (f family) configNames() []string {
	return []string{"config.json", "opencode.json", "opencode.jsonc", f.name + ".json", f.name + ".jsonc"}
}

// configsIn reads the settings files of some folders. The CLI reports a bad one itself.
func (f family) configsIn(dirs ...string) (configs []runConfig) {
	for _, dir := range dirs {
		for _, name := range f.configNames() {
			configs = append(configs, cli.SettingIn[runConfig](filepath.Join(dir, name)))
		}
	}
	return configs
}

var codeFolders = []string{"tool", "tools", "plugin", "plugins"}

// hasCode reports whether a folder has custom tools or plugins other than earshot's. They are loaded even with --pure.
func (f family) hasCode(dir string) bool {
	own := pluginFile(f.name)
	for _, folder := range codeFolders {
		if slices.ContainsFunc(cli.FilesIn(dir, folder+"/*"), func(file string) bool { return !configfile.Same(file, own) }) {
			return true
		}
	}
	return f.listsPlugins(dir)
}

func (f family) listsPlugins(dir string) bool {
	return slices.ContainsFunc(f.configsIn(dir), func(c runConfig) bool { return len(c.Plugin) > 0 })
}

// readOnly plans a run that has only reading tools, and no MCP or language servers, plugins or custom tools.
func (f family) readOnly(t ask.Turn) (ask.Run, error) {
	configHome := cli.EnvOr("XDG_CONFIG_HOME", cli.Home(".config"))
	userDir := filepath.Join(configHome, f.name)
	projectDirs := state.UpFrom(t.Cwd)
	var dotDirs, fixedDirs []string
	for _, dir := range projectDirs {
		for _, folder := range f.dotFolders {
			dotDirs = append(dotDirs, filepath.Join(dir, folder))
		}
	}
	for _, folder := range f.dotFolders {
		fixedDirs = append(fixedDirs, cli.Home(folder))
	}
	if dir := os.Getenv(f.variable("CONFIG_DIR")); dir != "" {
		fixedDirs = append(fixedDirs, dir)
	}

	r, err := f.withReadingAgent(f.configsIn(slices.Concat([]string{userDir}, projectDirs, dotDirs, fixedDirs)...))
	if err != nil {
		return ask.Run{}, err
	}
	if slices.ContainsFunc(dotDirs, f.hasCode) || slices.ContainsFunc(projectDirs, f.listsPlugins) {
		r.Env = append(r.Env, f.variable("DISABLE_PROJECT_CONFIG")+"=1")
	}
	if i := slices.IndexFunc(fixedDirs, f.hasCode); i >= 0 {
		r.Writes = "it has no way to leave out the tools and plugins in " + fixedDirs[i]
	}
	if f.hasCode(userDir) {
		standIn := filepath.Join(t.Scratch, "config")
		if err := f.configWithoutCode(configHome, standIn); err != nil {
			r.Writes = ask.HooksStay(err)
			return r, nil
		}
		r.Env = append(r.Env, "XDG_CONFIG_HOME="+standIn)
	}
	return r, nil
}

func (f family) configWithoutCode(configHome, standIn string) error {
	from := filepath.Join(configHome, f.name)
	to := filepath.Join(standIn, f.name)
	err := errors.Join(ask.LinkFolder(configHome, standIn, f.name), ask.LinkFolder(from, to, slices.Concat(codeFolders, f.configNames())...))
	for _, name := range f.configNames() {
		err = errors.Join(err, ask.CopySettings(filepath.Join(from, name), filepath.Join(to, name), configfile.Path{"plugin"}))
	}
	return err
}

// withReadingAgent adds to the settings in a variable, which may already hold the user's provider.
// The agent is needed because the plan agent can still write.
func (f family) withReadingAgent(configs []runConfig) (ask.Run, error) {
	variable := f.variable("CONFIG_CONTENT")
	content := configfile.FromText(variable, os.Getenv(variable))
	var inVariable runConfig
	_, _ = content.Get(nil, &inVariable) // Set reports a mistake
	configs = append(configs, cli.SettingIn[runConfig](os.Getenv(f.variable("CONFIG"))), inVariable)

	agent := "earshot-ask-" + strings.ToLower(rand.Text()) // settings for an agent of the same name would be merged in
	definition := `{"mode":"primary","permission":{"*":"deny","read":` + readRules(configs) + `,"grep":"allow","glob":"allow"}}`
	err := errors.Join(
		content.Set(configfile.Path{"agent", agent}, json.RawMessage(definition)),
		content.Set(configfile.Path{"mcp", setup.ServerName, "enabled"}, false),
		content.Set(configfile.Path{"lsp"}, false), // reading a file starts its language server, which a project can name
	)
	for _, config := range configs {
		for server := range config.MCP {
			err = errors.Join(err, content.Set(configfile.Path{"mcp", server, "enabled"}, false))
		}
	}
	if err != nil {
		return ask.Run{}, fmt.Errorf("%s is not valid: %w", variable, err)
	}
	// A continued session needs --agent again, or it gets its tools back.
	return ask.Run{Args: []string{"run", "--pure", "--agent", agent}, Env: []string{variable + "=" + content.Text()}}, nil
}

// readRules repeats the user's own rules for reading, since an agent's come before them. The last that matches wins.
func readRules(configs []runConfig) string {
	all := "allow"
	actions := map[string]string{"*.env": "deny", "*.env.*": "deny"}
	for _, config := range configs {
		var permission struct{ Read map[string]string }
		_ = json.Unmarshal(config.Permission, &permission) // a single word names no file
		all = cmp.Or(permission.Read["*"], all)
		delete(permission.Read, "*")
		for pattern, action := range permission.Read {
			if action != "allow" || actions[pattern] == "deny" {
				action = "deny"
			}
			actions[pattern] = action
		}
	}
	rules := `{"*":` + cli.JSONText(all)
	for _, action := range []string{"allow", "deny"} {
		for _, pattern := range slices.Sorted(maps.Keys(actions)) {
			if actions[pattern] == action {
				rules += "," + cli.JSONText(pattern) + ":" + cli.JSONText(action)
			}
		}
	}
	return rules + "}"
}
