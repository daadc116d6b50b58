package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

var readingTools = []string{"read_file", "list_directory", "glob", "grep_search"}

// readOnlyPolicy is needed because Gemini's plan mode can still write. Gemini's
// settings allow tools with a priority of up to 300, and hold them back from 350.
const readOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 310

[[rule]]
toolName = %s
decision = "allow"
priority = 320
`

// The user's own rules are numbered from userPriority on, so that they come before those of readOnlyPolicy.
const (
	userPriority = 401
	topPriority  = 999
)

// A policyRule keeps all its fields, known or not.
type policyRule map[string]any

// writePolicies fills a folder for --policy, which takes the place of the user's own. So they get a copy,
// in which the rules keep their order but allow nothing other than reading.
func writePolicies(dir string, usersPaths []string) error {
	var files [][]policyRule
	var priorities []int
	for _, name := range policyFiles(usersPaths) {
		var rules []policyRule
		if _, err := configfile.Read(name, configfile.Path{"rule"}, &rules); err != nil {
			return fmt.Errorf("the policy %s cannot be read: %w", name, err)
		}
		rules = slices.DeleteFunc(rules, func(rule policyRule) bool { return !rule.narrowToReading() })
		for _, rule := range rules {
			priorities = append(priorities, rule.priority())
		}
		files = append(files, rules)
	}
	slices.Sort(priorities)
	priorities = slices.Compact(priorities)

	if err := os.Mkdir(dir, 0o755); err != nil { // a container's user reads it too
		return err
	}
	for i, rules := range files {
		for _, rule := range rules {
			rule["priority"] = min(userPriority+slices.Index(priorities, rule.priority()), topPriority)
		}
		// Gemini skips a file that has a mistake, so each stays a file of its own.
		text := "rule = " + configfile.InlineTOML(append([]policyRule{}, rules...))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("user-%04d.toml", i)), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "read-only.toml"), fmt.Appendf(nil, readOnlyPolicy, cli.JSONText(readingTools)), 0o644)
}

func policyFiles(paths []string) (files []string) {
	for _, path := range paths {
		if cli.IsFile(path) {
			files = append(files, path)
		}
		files = append(files, cli.FilesIn(path, "*.toml")...)
	}
	return files
}

func (rule policyRule) priority() int {
	priority, _ := rule["priority"].(float64)
	return int(priority)
}

// narrowToReading takes the other tools out of a rule that allows, and reports whether the rule is still of use.
func (rule policyRule) narrowToReading() bool {
	if rule["decision"] != "allow" {
		return true
	}
	named, isList := rule["toolName"].([]any)
	if !isList {
		named = []any{rule["toolName"]}
	}
	reading := slices.DeleteFunc(slices.Clone(readingTools), func(tool string) bool {
		return !slices.Contains(named, any(tool)) && !slices.Contains(named, any("*"))
	})
	rule["toolName"] = reading
	return len(reading) > 0 && rule["mcpName"] == nil && rule["commandPrefix"] == nil && rule["commandRegex"] == nil
}

// policyPaths returns where the user's policies are, given the policyPaths of their settings.
func policyPaths(configured []string, cwd string) []string {
	if len(configured) == 0 {
		return []string{filepath.Join(configDir(), "policies")}
	}
	var paths []string
	for _, path := range configured {
		path = os.Expand(path, func(variable string) string {
			name, fallback, _ := strings.Cut(variable, ":-")
			return cmp.Or(os.Getenv(name), fallback)
		})
		if rest, inHome := strings.CutPrefix(path, "~"); inHome {
			path = filepath.Join(filepath.Dir(configDir()), rest)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(cwd, path)
		}
		paths = append(paths, path)
	}
	return paths
}
