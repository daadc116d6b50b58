package tools

import (
	"slices"

	"earshot/cmd/internal/report"
)

// A Set is one list of tools, with the conventions of its callers.
type Set struct {
	tools        []tool
	instructions string
	callers      callerKind
	programs     programPolicy
	// historyTool is the tool that returns the rest of a text that was cut.
	historyTool string
	// adaptMessage, if set, adds the set's own fields to a message that is handed over.
	adaptMessage func(*report.Message)
}

// A callerKind says how a set's callers come by a name.
type callerKind int

const (
	// members join. Each owns its name, can have a bell, and gets mail on any result.
	members callerKind = iota
	// guests say in each call who they are, and have none of that.
	guests
)

// A programPolicy says whether a call may start a program on this machine.
type programPolicy int

const (
	programsAllowed programPolicy = iota
	programsRefused
)

// Joins reports whether the set's callers own a name.
func (s Set) Joins() bool { return s.callers == members }

// WithoutPrograms returns a set that starts no program on this machine, for callers who may be elsewhere.
func (s Set) WithoutPrograms() Set {
	s.programs = programsRefused
	s.tools = slices.DeleteFunc(slices.Clone(s.tools), func(t tool) bool { return t.has(runsCLI) })
	return s
}
