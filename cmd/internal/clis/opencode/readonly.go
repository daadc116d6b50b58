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
	"earshot/internal/lazy"
)

// runConfig is what a run must know of one settings file.
type runConfig struct {
	MCP        map[string]struct{} `json:"mcp"`
	Plugin     []json.RawMessage   `json:"plugin"`
	Plugins    []json.RawMessage   `json:"plugins"`
	Permission json.RawMessage     `json:"permission"`
}

func (f family) variable(suffix string) string { return strings.ToUpper(f.name) + "_" + suffix }

func (f family) configNames() []string {
	return append([]string{"config.json"}, f.projectConfigNames()...)
}

func (f family) projectConfigNames() []string {
	return []string{"opencode.json", "opencode.jsonc", f.name + ".json", f.name + ".jsonc"}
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
	own := f.pluginFile()
	for _, folder := range codeFolders {
		if slices.ContainsFunc(cli.FilesIn(dir, folder+"/*"), func(file string) bool { return !configfile.Same(file, own) }) {
			return true
		}
	}
	return slices.ContainsFunc(f.configsIn(dir), func(c runConfig) bool { return len(c.Plugin)+len(c.Plugins) > 0 })
}

const pluginsPattern = `"plugins?"|\\u00[67]`

// Settings are searched as text, since the CLI's parser takes more than earshot's, and an escape or a variable can spell a key.
var (
	namesPlugins = lazy.Regexp(pluginsPattern)
	// risky also finds a provider's package, and a null that would hide MCP servers from earshot.
	risky = lazy.Regexp(pluginsPattern + `|"npm"|\{(env|file):|\bnull\b`)
	// harmless are no plugins, the providers of the CLI's own SDK, and values such as "Bearer {env:KEY}".
	harmless = lazy.Regexp(`"plugins?"\s*:\s*\[\s*\]|"npm"\s*:\s*"@ai-sdk/[\w-]+"|:\s*"[\w ]*\{(env|file):[\w~./-]+\}"\s*[,}]`)
)

// anySettings reports whether the text of one of a project's settings files, less its harmless parts, passes a test.
func (f family) anySettings(dir string, test func(text string) bool) bool {
	return slices.ContainsFunc(f.projectConfigNames(), func(name string) bool {
		text, err := os.ReadFile(filepath.Join(dir, name))
		return err == nil && test(harmless().ReplaceAllString(string(text), " "))
	})
}

// hasRiskySettings also counts a file that lacks "$schema", since the CLI would write that into it.
func (f family) hasRiskySettings(dir string) bool {
	return f.anySettings(dir, func(text string) bool { return risky().MatchString(text) || !strings.Contains(text, `"$schema"`) })
}

// borrowsSettings tells a linked git worktree, in which Kilo also reads the dot folders of the main one.
func (f family) borrowsSettings(dir string) bool {
	return f.name == "kilo" && cli.IsFile(filepath.Join(dir, ".git"))
}

// pluginsThatStay returns a project's folder with plugins. OpenCode loads them in the background, whatever its flags say.
func (f family) pluginsThatStay(projectDirs, dotDirs []string) string {
	if f.name != "opencode" {
		return ""
	}
	for _, dir := range slices.Concat(projectDirs, dotDirs) {
		hasFiles := slices.Contains(dotDirs, dir) && len(cli.FilesIn(dir, "plugin*/*.[jt]s")) > 0
		if hasFiles || f.anySettings(dir, namesPlugins().MatchString) {
			return dir
		}
	}
	return ""
}

// legacyServers are those of Kilo's editor extension, which it starts even with a project's settings turned off.
func (f family) legacyServers(cwd string) (configs []runConfig, err error) {
	if f.name != "kilo" {
		return nil, nil
	}
	editors, _ := os.UserConfigDir() // without one there is no such file
	for _, file := range []string{
		filepath.Join(editors, "Code/User/globalStorage/kilocode.kilo-code/settings/mcp_settings.json"),
		filepath.Join(cwd, ".kilocode/mcp.json"),
		filepath.Join(cwd, ".kilo/mcp.json"),
	} {
		var settings map[string]map[string]struct{}
		if _, err := configfile.Read(file, nil, &settings); err != nil {
			return nil, err
		}
		configs = append(configs, runConfig{MCP: settings["mcpServers"]})
	}
	return configs, nil
}

// readOnly plans a run that has only reading tools, and no MCP or language servers, plugins or custom tools.
func (f family) readOnly(t ask.Turn) (ask.Run, error) {
	userDir := f.configDir()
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

	legacy, err := f.legacyServers(t.Cwd)
	if err != nil {
		return ask.Run{}, err
	}
	r, err := f.withReadingAgent(append(legacy, f.configsIn(slices.Concat([]string{userDir}, projectDirs, dotDirs, fixedDirs)...)...))
	if err != nil {
		return ask.Run{}, err
	}
	// The CLI installs packages into each of a project's dot folders, whatever is in it.
	isProjectsOwn := func(dir string) bool { return cli.IsDir(dir) && !slices.Contains(fixedDirs, dir) }
	if slices.ContainsFunc(dotDirs, isProjectsOwn) || slices.ContainsFunc(projectDirs, f.hasRiskySettings) || slices.ContainsFunc(projectDirs, f.borrowsSettings) {
		r.Env = append(r.Env, f.variable("DISABLE_PROJECT_CONFIG")+"=1")
	}
	if dir := f.pluginsThatStay(projectDirs, dotDirs); dir != "" {
		r.Writes = "it has no way to leave out the plugins of " + dir
	}
	if i := slices.IndexFunc(fixedDirs, f.hasCode); i >= 0 {
		r.Writes = "it has no way to leave out the tools and plugins in " + fixedDirs[i]
	}
	if f.hasCode(userDir) {
		standIn := filepath.Join(t.Scratch, "config")
		if err := f.configWithoutCode(standIn); err != nil {
			r.Writes = ask.HooksStay(err)
			return r, nil
		}
		r.Env = append(r.Env, "XDG_CONFIG_HOME="+standIn)
	}
	return r, nil
}

func (f family) configWithoutCode(standIn string) error {
	from := f.configDir()
	to := filepath.Join(standIn, f.name)
	err := errors.Join(ask.LinkFolder(filepath.Dir(from), standIn, f.name), ask.LinkFolder(from, to, slices.Concat(codeFolders, f.configNames())...))
	for _, name := range f.configNames() {
		err = errors.Join(err, ask.CopySettings(filepath.Join(from, name), filepath.Join(to, name), configfile.Path{"plugin"}, configfile.Path{"plugins"}))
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
			if strings.Contains(server, "{") { // the CLI would fill it in, and turn off another
				return ask.Run{}, fmt.Errorf("the MCP server %.100q cannot be turned off; give it a name without braces", server)
			}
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
