package clis

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// approval is what a step is called that approves the messaging tools.
const approval = "approval of the messaging tools"

// approvedFor leaves out send if the entry serves hardline's tools, whose send can start a run that spends money.
func approvedFor(found *entry) []string {
	namesHardline := func(arg any) bool { return hardlineArgument.MatchString(fmt.Sprint(arg)) }
	if found == nil || found.name != serverName || !slices.ContainsFunc(found.Args, namesHardline) {
		return MessagingTools
	}
	return slices.DeleteFunc(slices.Clone(MessagingTools), func(tool string) bool { return tool == "send" })
}

var hardlineArgument = regexp.MustCompile(`(?i)^(--tools=)?\s*hardline`)

// approvals keeps a rule for each messaging tool in one of the user's files.
type approvals struct {
	file  string
	place rulePlace
	// rule spells the rule for a server's tool as the CLI does.
	rule func(server, tool string) string
}

// A rulePlace is where in a file the rules are.
type rulePlace interface {
	// list returns all the rules, the user's too, in the order in which they are written.
	list(file *configfile.File) ([]string, error)
	add(file *configfile.File, rule string) error
	remove(file *configfile.File, rule string) error
}

func (s approvals) change() Change { return Change{What: approval, File: s.file} }

func (s approvals) spell(server string, tools []string) []string {
	var rules []string
	for _, tool := range tools {
		rules = append(rules, s.rule(server, tool))
	}
	return rules
}

func (s approvals) add(file *configfile.File, chosen choices) error {
	added, err := s.keepOnly(file, s.spell(chosen.server, chosen.approved), chosen)
	chosen.record.Rules[keyOf(file)] = added
	return err
}

func (s approvals) remove(file *configfile.File, chosen choices) error {
	_, err := s.keepOnly(file, nil, chosen)
	delete(chosen.record.Rules, keyOf(file))
	return err
}

// keepOnly adds the wanted rules, takes out the others that setup has added, and returns those that are then setup's.
func (s approvals) keepOnly(file *configfile.File, wanted []string, chosen choices) (added []string, err error) {
	present, err := s.place.list(file)
	if err != nil {
		return nil, err
	}
	earlier, isRecorded := chosen.record.Rules[keyOf(file)]
	if !isRecorded && chosen.wasSetUp {
		earlier = s.unrecorded(present)
	}
	// If some are still there, the user has taken the others out, and they stay out.
	wasPruned := slices.ContainsFunc(earlier, func(rule string) bool { return slices.Contains(present, rule) })
	for _, rule := range slices.Backward(earlier) {
		if slices.Contains(wanted, rule) {
			continue
		}
		if err := s.place.remove(file, rule); err != nil {
			return nil, err
		}
	}
	for _, rule := range wanted {
		isThere, wasAdded := slices.Contains(present, rule), slices.Contains(earlier, rule)
		if !isThere || wasAdded {
			added = append(added, rule)
		}
		if isThere || wasAdded && wasPruned {
			continue
		}
		if err := s.place.add(file, rule); err != nil {
			return nil, err
		}
	}
	return added, nil
}

// A ruleList is a list that has the rules as its items.
type ruleList configfile.Path

func (l ruleList) list(file *configfile.File) ([]string, error) {
	var items []any
	_, err := file.Get(configfile.Path(l), &items)
	rules := make([]string, len(items))
	for i, item := range items {
		rules[i], _ = item.(string)
	}
	return rules, err
}

func (l ruleList) add(file *configfile.File, rule string) error {
	return file.AddItem(configfile.Path(l), rule)
}

func (l ruleList) remove(file *configfile.File, rule string) error {
	return file.RemoveItem(configfile.Path(l), rule)
}

// A ruleTable is a YAML mapping from rules to decisions. A rule with another decision than "allow" is the user's.
type ruleTable configfile.Path

func (t ruleTable) list(file *configfile.File) ([]string, error) {
	var decisions map[string]any
	_, err := file.Get(configfile.Path(t), &decisions)
	text := file.Text()
	return slices.SortedFunc(maps.Keys(decisions), func(a, b string) int {
		return cmp.Compare(strings.Index(text, a), strings.Index(text, b))
	}), err
}

func (t ruleTable) add(file *configfile.File, rule string) error {
	return file.Set(configfile.Path(t).Child(rule), "allow")
}

func (t ruleTable) remove(file *configfile.File, rule string) error {
	var decision any
	path := configfile.Path(t).Child(rule)
	if _, err := file.Get(path, &decision); err != nil || decision != "allow" {
		return err
	}
	return file.Remove(path)
}

var notInToolNames = regexp.MustCompile(`[^\w-]`)

// mcpToolName is how Claude Code and Qwen Code name a server's tool.
func mcpToolName(server, tool string) string {
	return "mcp__" + notInToolNames.ReplaceAllString(server, "_") + "__" + tool
}
