package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/internal/lazy"
)

// Approval is what a step is called that approves the messaging tools.
const Approval = "approval of the messaging tools"

// approvedFor leaves out send if the entry serves hardline's tools, whose send can start a run that spends money.
func approvedFor(found *Entry) []string {
	namesHardline := func(arg any) bool { return hardlineArgument().MatchString(fmt.Sprint(arg)) }
	if found == nil || found.Name != ServerName || !slices.ContainsFunc(found.Args, namesHardline) {
		return MessagingTools
	}
	return slices.DeleteFunc(slices.Clone(MessagingTools), func(tool string) bool { return tool == "send" })
}

var hardlineArgument = lazy.Regexp(`(?i)^(--tools=)?\s*hardline`)

// Approvals keeps a rule for each messaging tool in one of the user's files.
type Approvals struct {
	File string
	// Place is the path of the list of rules.
	Place configfile.Path
	// IsTable says that it is a YAML mapping from rules to decisions instead. A rule with another decision than "allow" is the user's.
	IsTable bool
	// Rule spells the rule for a server's tool as the CLI does.
	Rule func(server, tool string) string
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
	present, err := s.list(file)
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
		if err := s.remove(file, rule); err != nil {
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
		if err := s.add(file, rule); err != nil {
			return nil, err
		}
	}
	return added, nil
}

// list returns all the rules, the user's too, in the order in which they are written.
func (s Approvals) list(file *configfile.File) (rules []string, err error) {
	if s.IsTable {
		var decisions map[string]any
		_, err = file.Get(s.Place, &decisions)
		text := file.Text()
		asWritten := func(a, b string) int { return cmp.Compare(strings.Index(text, a), strings.Index(text, b)) }
		return slices.SortedFunc(maps.Keys(decisions), asWritten), err
	}
	var items []any
	_, err = file.Get(s.Place, &items)
	for _, item := range items {
		rule, _ := item.(string)
		rules = append(rules, rule)
	}
	return rules, err
}

func (s Approvals) add(file *configfile.File, rule string) error {
	if s.IsTable {
		return file.Set(s.Place.Child(rule), "allow")
	}
	return file.AddItem(s.Place, rule)
}

func (s Approvals) remove(file *configfile.File, rule string) error {
	if !s.IsTable {
		return file.RemoveItem(s.Place, rule)
	}
	var decision any
	if _, err := file.Get(s.Place.Child(rule), &decision); err != nil || decision != "allow" {
		return err
	}
	return file.Remove(s.Place.Child(rule))
}

// NotInToolNames matches what the CLIs replace in a server's name, when they name its tools.
var NotInToolNames = lazy.Regexp(`[^\w-]`)

// MCPToolName is how Claude Code and Qwen Code name a server's tool.
func MCPToolName(server, tool string) string {
	return "mcp__" + NotInToolNames().ReplaceAllString(server, "_") + "__" + tool
}
