package clis

import (
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// Without a record, as after an earlier version's setup or in settings that were copied from
// another machine, only the files can tell what setup has done and with which flags.

// A trace is what a file shows of an earlier setup.
type trace int

const (
	noTrace trace = iota
	withoutHooks
	withHooks
)

// A tracer is a step whose work can be told from what a person writes.
type tracer interface {
	traceIn(file *configfile.File) trace
}

func (c *cli) trace(found *entry) trace {
	best := noTrace
	for _, step := range c.steps() {
		tracer, canTell := step.(tracer)
		file, err := configfile.Load(step.change().File)
		if !canTell || err != nil {
			continue
		}
		best = max(best, tracer.traceIn(file))
	}
	if found == nil && best == withoutHooks {
		return noTrace
	}
	return best
}

// earlierFlags returns the flags of the account's last setup, or the defaults.
func (c *cli) earlierFlags(r *record, found *entry, trace trace) (autoName, hooks bool) {
	if known, isKnown := r.Accounts[c.accountKey()]; isKnown && !known.IsRemoved {
		return known.AutoName, known.Hooks
	}
	if trace == noTrace || found == nil || found.checkNotTheUsers() != nil {
		return true, true
	}
	// A file that is linked to another account's shows that one's setup, whose hooks may be in a file of its own.
	file := c.server().change().File
	isShared := r.sharer(c, file) != "" || slices.ContainsFunc(c.usualFolders(), func(folder string) bool {
		return !configfile.Same(folder, c.accountFolder()) && configfile.Same(filepath.Join(folder, filepath.Base(file)), file)
	})
	return found.Env[autoNameVariable] != "", trace == withHooks || isShared || c.hookProblem == nil
}

// usualFolders are ~/.codex, ~/.codex-work and the like.
func (c *cli) usualFolders() []string { return filesIn(home(), "."+c.name+"*") }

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
func (s approvals) unrecorded(present []string) []string {
	rules := s.spell(serverName, MessagingTools)
	run := addedTogether(rules, present)
	if run == nil {
		return nil
	}
	return slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(present, rule) && !slices.Contains(run, rule) })
}

func (s approvals) traceIn(file *configfile.File) trace {
	present, _ := s.place.list(file) // the step reports a bad file
	if len(addedTogether(s.spell(serverName, MessagingTools), present)) > 0 {
		return withoutHooks
	}
	return noTrace
}

func (s ownFile) traceIn(file *configfile.File) trace {
	switch {
	case !strings.Contains(file.Text(), ownFileMark):
		return noTrace
	case s.hooksSign != "" && strings.Contains(file.Text(), s.hooksSign):
		return withHooks
	}
	return withoutHooks
}

func (s hookList) traceIn(file *configfile.File) trace {
	if slices.ContainsFunc(s.hooks, func(h hook) bool { return h.isIn(file) }) {
		return withHooks
	}
	return noTrace
}

// traceIn goes by the layout of a TOML entry. A CLI's own `mcp add` puts the command first, in double quotes.
func (serverEntry) traceIn(file *configfile.File) trace {
	text := strings.ReplaceAll(file.Text(), "\r\n", "\n")
	if strings.Contains(text, ".earshot]\nargs = ['mcp']\ncommand = '") {
		return withoutHooks
	}
	return noTrace
}
