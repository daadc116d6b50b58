package clis

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

var geminiReadingTools = []string{"read_file", "list_directory", "glob", "grep_search"}

// geminiReadOnlyPolicy is needed because Gemini's plan mode can still write. Gemini's
// settings allow tools with a priority of up to 300, and hold them back from 350.
const geminiReadOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 310

[[rule]]
toolName = %s
decision = "allow"
priority = 320
`

// The user's own rules are numbered from geminiUserPriority on, so that they come before those of geminiReadOnlyPolicy.
const (
	geminiUserPriority = 401
	geminiTopPriority  = 999
)

// A geminiRule keeps all its fields, known or not.
type geminiRule map[string]any

// writeGeminiPolicies fills a folder for --policy, which takes the place of the user's own. So they get a copy,
// in which the rules keep their order but allow nothing other than reading.
func writeGeminiPolicies(dir string, usersPaths []string) error {
	var files [][]geminiRule
	var priorities []int
	for _, name := range geminiPolicyFiles(usersPaths) {
		var rules []geminiRule
		if _, err := configfile.Read(name, configfile.Path{"rule"}, &rules); err != nil {
			return fmt.Errorf("the policy %s cannot be read: %w", name, err)
		}
		rules = slices.DeleteFunc(rules, func(rule geminiRule) bool { return !rule.narrowToReading() })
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
			rule["priority"] = min(geminiUserPriority+slices.Index(priorities, rule.priority()), geminiTopPriority)
		}
		// Gemini skips a file that has a mistake, so each stays a file of its own.
		text := "rule = " + configfile.InlineTOML(append([]geminiRule{}, rules...))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("user-%04d.toml", i)), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "read-only.toml"), fmt.Appendf(nil, geminiReadOnlyPolicy, jsonText(geminiReadingTools)), 0o644)
}

func geminiPolicyFiles(paths []string) (files []string) {
	for _, path := range paths {
		if isFile(path) {
			files = append(files, path)
		}
		files = append(files, filesIn(path, "*.toml")...)
	}
	return files
}

func (rule geminiRule) priority() int {
	priority, _ := rule["priority"].(float64)
	return int(priority)
}

// narrowToReading takes the other tools out of a rule that allows, and reports whether the rule is still of use.
func (rule geminiRule) narrowToReading() bool {
	if rule["decision"] != "allow" {
		return true
	}
	named, isList := rule["toolName"].([]any)
	if !isList {
		named = []any{rule["toolName"]}
	}
	reading := slices.DeleteFunc(slices.Clone(geminiReadingTools), func(tool string) bool {
		return !slices.Contains(named, any(tool)) && !slices.Contains(named, any("*"))
	})
	rule["toolName"] = reading
	return len(reading) > 0 && rule["mcpName"] == nil && rule["commandPrefix"] == nil && rule["commandRegex"] == nil
}

// geminiPolicyPaths returns where the user's policies are, given the policyPaths of their settings.
func geminiPolicyPaths(configured []string, cwd string) []string {
	if len(configured) == 0 {
		return []string{filepath.Join(geminiDir(), "policies")}
	}
	var paths []string
	for _, path := range configured {
		path = os.Expand(path, func(variable string) string {
			name, fallback, _ := strings.Cut(variable, ":-")
			return cmp.Or(os.Getenv(name), fallback)
		})
		if rest, inHome := strings.CutPrefix(path, "~"); inHome {
			path = filepath.Join(filepath.Dir(geminiDir()), rest)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(cwd, path)
		}
		paths = append(paths, path)
	}
	return paths
}
