package tools

import (
	"slices"

	"earshot/cmd/internal/report"
)

// A Set is one list of tools, with the conventions of its callers.
type Set struct {
	tools        []tool
	instructions string
	// forGuests is set if callers say in each call who they are. Otherwise they
	// join: each owns its name, can have a bell, and gets mail on any result.
	forGuests bool
	// refusesPrograms is set if no call may start a program on this machine.
	refusesPrograms bool
	// historyTool is the tool that returns the rest of a text that was cut.
	historyTool string
	// adaptMessage, if set, adds the set's own fields to a message that is handed over.
	adaptMessage func(*report.Message)
}

// Joins reports whether the set's callers own a name.
func (s Set) Joins() bool { return !s.forGuests }

// WithoutPrograms returns a set that starts no program on this machine, for callers who may be elsewhere.
func (s Set) WithoutPrograms() Set {
	s.refusesPrograms = true
	s.tools = slices.DeleteFunc(slices.Clone(s.tools), func(t tool) bool { return t.has(runsCLI) })
	return s
}
