package setup

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// Approval is what a step is called that approves the messaging tools.
const Approval = "approval of the messaging tools"

// approvedFor leaves out send if the entry serves hardline's tools, whose send can start a run that spends money.
func approvedFor(found *Entry) []string {
	namesHardline := func(arg any) bool { return hardlineArgument.MatchString(fmt.Sprint(arg)) }
	if found == nil || found.Name != ServerName || !slices.ContainsFunc(found.Args, namesHardline) {
		return MessagingTools
	}
	return slices.DeleteFunc(slices.Clone(MessagingTools), func(tool string) bool { return tool == "send" })
}

var hardlineArgument = regexp.MustCompile(`(?i)^(--tools=)?\s*hardline`)

// Approvals keeps a rule for each messaging tool in one of the user's files.
type Approvals struct {
	File  string
	Place rulePlace
	// Rule spells the rule for a server's tool as the CLI does.
	Rule func(server, tool string) string
}

// A rulePlace is where in a file the rules are.
type rulePlace interface {
	// List returns all the rules, the user's too, in the order in which they are written.
	List(file *configfile.File) ([]string, error)
	Add(file *configfile.File, rule string) error
	Remove(file *configfile.File, rule string) error
}

func (s Approvals) Change() Change { return Change{What: Approval, File: s.File} }

func (s Approvals) spell(server string, tools []string) []string {
	var rules []string
	for _, tool := range tools {
		rules = append(rules, s.Rule(server, tool))
	}
	return rules
}

func (s Approvals) Add(file *configfile.File, chosen Choices) error {
	added, err := s.keepOnly(file, s.spell(chosen.Server, chosen.Approved), chosen)
	chosen.Record.Rules[KeyOf(file)] = added
	return err
}

func (s Approvals) Remove(file *configfile.File, chosen Choices) error {
	_, err := s.keepOnly(file, nil, chosen)
	delete(chosen.Record.Rules, KeyOf(file))
	return err
}

// keepOnly adds the wanted rules, takes out the others that setup has added, and returns those that are then setup's.
func (s Approvals) keepOnly(file *configfile.File, wanted []string, chosen Choices) (added []string, err error) {
	present, err := s.Place.List(file)
	if err != nil {
		return nil, err
	}
	earlier, isRecorded := chosen.Record.Rules[KeyOf(file)]
	if !isRecorded && chosen.wasSetUp {
		earlier = s.unrecorded(present)
	}
	// If some are still there, the user has taken the others out, and they stay out.
	wasPruned := slices.ContainsFunc(earlier, func(rule string) bool { return slices.Contains(present, rule) })
	for _, rule := range slices.Backward(earlier) {
		if slices.Contains(wanted, rule) {
			continue
		}
		if err := s.Place.Remove(file, rule); err != nil {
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
		if err := s.Place.Add(file, rule); err != nil {
			return nil, err
		}
	}
	return added, nil
}

// A RuleList is a list that has the rules as its items.
type RuleList configfile.Path

func (l RuleList) List(file *configfile.File) ([]string, error) {
	var items []any
	_, err := file.Get(configfile.Path(l), &items)
	rules := make([]string, len(items))
	for i, item := range items {
		rules[i], _ = item.(string)
	}
	return rules, err
}

func (l RuleList) Add(file *configfile.File, rule string) error {
	return file.AddItem(configfile.Path(l), rule)
}

func (l RuleList) Remove(file *configfile.File, rule string) error {
	return file.RemoveItem(configfile.Path(l), rule)
}

// A RuleTable is a YAML mapping from rules to decisions. A rule with another decision than "allow" is the user's.
type RuleTable configfile.Path

func (t RuleTable) List(file *configfile.File) ([]string, error) {
	var decisions map[string]any
	_, err := file.Get(configfile.Path(t), &decisions)
	text := file.Text()
	return slices.SortedFunc(maps.Keys(decisions), func(a, b string) int {
		return cmp.Compare(strings.Index(text, a), strings.Index(text, b))
	}), err
}

func (t RuleTable) Add(file *configfile.File, rule string) error {
	return file.Set(configfile.Path(t).Child(rule), "allow")
}

func (t RuleTable) Remove(file *configfile.File, rule string) error {
	var decision any
	path := configfile.Path(t).Child(rule)
	if _, err := file.Get(path, &decision); err != nil || decision != "allow" {
		return err
	}
	return file.Remove(path)
}

// NotInToolNames matches what the CLIs replace in a server's name, when they name its tools.
var NotInToolNames = regexp.MustCompile(`[^\w-]`)

// MCPToolName is how Claude Code and Qwen Code name a server's tool.
func MCPToolName(server, tool string) string {
	return "mcp__" + NotInToolNames.ReplaceAllString(server, "_") + "__" + tool
}
