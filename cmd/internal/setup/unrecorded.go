package setup

import (
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// Without a record, as after an earlier version's setup or in settings that were copied from
// another machine, only the files can tell what setup has done and with which flags.

// A Trace is what a file shows of an earlier setup.
type Trace int

// The traces, the faintest first.
const (
	NoTrace Trace = iota
	withoutHooks
	WithHooks
)

// A tracer is a step whose work can be told from what a person writes.
type tracer interface {
	TraceIn(file *configfile.File) Trace
}

func (c *CLI) trace(found *Entry) Trace {
	best := NoTrace
	for _, step := range c.steps() {
		if tracer, canTell := step.(tracer); canTell {
			best = max(best, tracer.TraceIn(configfile.Peek(step.Change().File)))
		}
	}
	if found == nil && best == withoutHooks {
		return NoTrace
	}
	return best
}

// earlierFlags returns the flags of the account's last setup, or the defaults.
func (c *CLI) earlierFlags(r *record, found *Entry, trace Trace) (autoName, hooks bool) {
	if known, isKnown := r.Accounts[c.accountKey()]; isKnown && !known.IsRemoved {
		return known.AutoName, known.Hooks
	}
	if trace == NoTrace || found == nil || found.CheckNotTheUsers() != nil {
		return true, true
	}
	// A file that is linked to another account's shows that one's setup, whose hooks may be in a file of its own.
	file := c.Server().Change().File
	isShared := r.sharer(c, file) != "" || slices.ContainsFunc(c.UsualFolders(), func(folder string) bool {
		return !configfile.Same(folder, c.accountFolder()) && configfile.Same(filepath.Join(folder, filepath.Base(file)), file)
	})
	return found.Env[autoNameVariable] != "", trace == WithHooks || isShared || c.HookProblem == nil
}

// addedTogether returns the rules that an earlier setup added, given all that a list has. It added
// those that were missing in one run, at the list's start or end. So one that stands apart from that run is the user's.
func addedTogether(rules, present []string) []string {
	reversed := slices.Clone(present)
	slices.Reverse(reversed)
	for _, list := range [][]string{present, reversed} {
		if run := longestRun(rules, list); len(run) > len(rules)/2 {
			return run
		}
	}
	return nil
}

// longestRun returns the most rules that stand next to each other in a list, and in their order.
func longestRun(rules, list []string) []string {
	var longest, run []string
	for _, rule := range list {
		place := slices.Index(rules, rule)
		switch {
		case place < 0:
			run = nil
		case len(run) > 0 && place <= slices.Index(rules, run[len(run)-1]):
			run = []string{rule}
		default:
			run = append(run, rule)
		}
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// unrecorded returns the rules that an earlier setup added, whether or not they are still there.
func (s Approvals) unrecorded(present []string) []string {
	rules := s.spell(ServerName, MessagingTools)
	run := addedTogether(rules, present)
	if run == nil {
		return nil
	}
	return slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(present, rule) && !slices.Contains(run, rule) })
}

func (s Approvals) TraceIn(file *configfile.File) Trace {
	present, _ := s.list(file) // the step reports a bad file
	if len(addedTogether(s.spell(ServerName, MessagingTools), present)) > 0 {
		return withoutHooks
	}
	return NoTrace
}

func (s OwnFile) TraceIn(file *configfile.File) Trace {
	switch {
	case !strings.Contains(file.Text(), OwnFileMark):
		return NoTrace
	case s.HooksSign != "" && strings.Contains(file.Text(), s.HooksSign):
		return WithHooks
	}
	return withoutHooks
}

func (s HookList) TraceIn(file *configfile.File) Trace {
	if slices.ContainsFunc(s.Hooks, func(h Hook) bool { return h.isIn(file) }) {
		return WithHooks
	}
	return NoTrace
}

// TraceIn goes by the layout of a TOML entry. A CLI's own `mcp add` puts the command first, in double quotes.
func (ServerEntry) TraceIn(file *configfile.File) Trace {
	text := strings.ReplaceAll(file.Text(), "\r\n", "\n")
	if strings.Contains(text, ".earshot]\nargs = ['mcp']\ncommand = '") {
		return withoutHooks
	}
	return NoTrace
}
