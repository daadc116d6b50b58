package clis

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

	"earshot/cmd/internal/configfile"
)

// An openCodeFamily is OpenCode or a CLI that is built on it.
type openCodeFamily struct {
	// name is in its folders and files, and in upper case starts its variables.
	name string
	// dotFolders are where it looks in a project and in the home folder.
	dotFolders []string
}

// openCodeConfig is what a run must know of one settings file.
type openCodeConfig struct {
	MCP        map[string]struct{} `json:"mcp"`
	Plugin     []json.RawMessage   `json:"plugin"`
	Permission json.RawMessage     `json:"permission"`
}

func (f openCodeFamily) variable(suffix string) string { return strings.ToUpper(f.name) + "_" + suffix }

func (f openCodeFamily) configNames() []string {
	return []string{"config.json", "opencode.json", "opencode.jsonc", f.name + ".json", f.name + ".jsonc"}
}

// configsIn reads the settings files of some folders. The CLI reports a bad one itself.
func (f openCodeFamily) configsIn(dirs ...string) (configs []openCodeConfig) {
	for _, dir := range dirs {
		for _, name := range f.configNames() {
			var config openCodeConfig
			_, _ = configfile.Read(filepath.Join(dir, name), nil, &config)
			configs = append(configs, config)
		}
	}
	return configs
}

var openCodeCodeFolders = []string{"tool", "tools", "plugin", "plugins"}

// hasCode reports whether a folder has custom tools or plugins other than earshot's. They are loaded even with --pure.
func (f openCodeFamily) hasCode(dir string) bool {
	for _, folder := range openCodeCodeFolders {
		if slices.ContainsFunc(filesIn(dir, folder+"/*"), func(file string) bool { return filepath.Base(file) != "earshot.js" }) {
			return true
		}
	}
	return f.listsPlugins(dir)
}

func (f openCodeFamily) listsPlugins(dir string) bool {
	return slices.ContainsFunc(f.configsIn(dir), func(c openCodeConfig) bool { return len(c.Plugin) > 0 })
}

// readOnly plans a run that has only reading tools, and no MCP servers, plugins or custom tools.
func (f openCodeFamily) readOnly(t turn) (run, error) {
	configHome := envOr("XDG_CONFIG_HOME", home(".config"))
	userDir := filepath.Join(configHome, f.name)
	var projectDirs, dotDirs, fixedDirs []string
	for _, dir := range upFrom(t.cwd) {
		projectDirs = append(projectDirs, dir)
		for _, folder := range f.dotFolders {
			dotDirs = append(dotDirs, filepath.Join(dir, folder))
		}
	}
	for _, folder := range f.dotFolders {
		fixedDirs = append(fixedDirs, home(folder))
	}
	if dir := os.Getenv(f.variable("CONFIG_DIR")); dir != "" {
		fixedDirs = append(fixedDirs, dir)
	}

	r, err := f.withReadingAgent(f.configsIn(slices.Concat([]string{userDir}, projectDirs, dotDirs, fixedDirs)...))
	if err != nil {
		return run{}, err
	}
	if slices.ContainsFunc(dotDirs, f.hasCode) || slices.ContainsFunc(projectDirs, f.listsPlugins) {
		r.env = append(r.env, f.variable("DISABLE_PROJECT_CONFIG")+"=1")
	}
	if i := slices.IndexFunc(fixedDirs, f.hasCode); i >= 0 {
		r.writes = "it has no way to leave out the tools and plugins in " + fixedDirs[i]
	}
	if f.hasCode(userDir) {
		standIn := filepath.Join(t.scratch, "config")
		if err := f.configWithoutCode(configHome, standIn); err != nil {
			r.writes = hooksStay(err)
			return r, nil
		}
		r.env = append(r.env, "XDG_CONFIG_HOME="+standIn)
	}
	return r, nil
}

func (f openCodeFamily) configWithoutCode(configHome, standIn string) error {
	from := filepath.Join(configHome, f.name)
	to := filepath.Join(standIn, f.name)
	err := errors.Join(linkFolder(configHome, standIn, f.name), linkFolder(from, to, slices.Concat(openCodeCodeFolders, f.configNames())...))
	for _, name := range f.configNames() {
		err = errors.Join(err, copySettings(filepath.Join(from, name), filepath.Join(to, name), configfile.Path{"plugin"}))
	}
	return err
}

// withReadingAgent adds to the settings in a variable, which may already hold the user's provider.
// The agent is needed because the plan agent can still write.
func (f openCodeFamily) withReadingAgent(configs []openCodeConfig) (run, error) {
	variable := f.variable("CONFIG_CONTENT")
	content := configfile.FromText(variable, os.Getenv(variable))
	var inFile, inVariable openCodeConfig
	_, _ = configfile.Read(os.Getenv(f.variable("CONFIG")), nil, &inFile)
	_, _ = content.Get(nil, &inVariable) // Set reports a mistake
	configs = append(configs, inFile, inVariable)

	agent := "earshot-ask-" + strings.ToLower(rand.Text()) // settings for an agent of the same name would be merged in
	definition := `{"mode":"primary","permission":{"*":"deny","read":` + openCodeReadRules(configs) + `,"grep":"allow","glob":"allow"}}`
	err := errors.Join(
		content.Set(configfile.Path{"agent", agent}, json.RawMessage(definition)),
		content.Set(configfile.Path{"mcp", serverName, "enabled"}, false),
	)
	for _, config := range configs {
		for server := range config.MCP {
			err = errors.Join(err, content.Set(configfile.Path{"mcp", server, "enabled"}, false))
		}
	}
	if err != nil {
		return run{}, fmt.Errorf("%s is not valid: %w", variable, err)
	}
	// A continued session needs --agent again, or it gets its tools back.
	return run{args: []string{"run", "--pure", "--agent", agent}, env: []string{variable + "=" + content.Text()}}, nil
}

// openCodeReadRules repeats the user's own rules for reading, since an agent's come before them. The last that matches wins.
func openCodeReadRules(configs []openCodeConfig) string {
	all := "allow"
	allowed := map[string]bool{}
	denied := map[string]bool{"*.env": true, "*.env.*": true}
	for _, config := range configs {
		var permission struct{ Read map[string]string }
		_ = json.Unmarshal(config.Permission, &permission) // a single word names no file
		all = cmp.Or(permission.Read["*"], all)
		delete(permission.Read, "*")
		for pattern, action := range permission.Read {
			if action == "allow" {
				allowed[pattern] = true
			} else {
				denied[pattern] = true
			}
		}
	}
	rules := `{"*":` + jsonText(all)
	for _, pattern := range slices.Sorted(maps.Keys(allowed)) {
		if !denied[pattern] {
			rules += "," + jsonText(pattern) + `:"allow"`
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(denied)) {
		rules += "," + jsonText(pattern) + `:"deny"`
	}
	return rules + "}"
}
