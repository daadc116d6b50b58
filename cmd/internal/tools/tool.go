package tools

import (
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// traits say how a tool is listed and where it is offered.
type traits int

const (
	readOnly traits = 1 << iota
	// alwaysLoaded keeps a CLI from deferring a tool that a woken turn needs.
	alwaysLoaded
	// needsApproval leaves out the hints that let a CLI call a tool without asking.
	needsApproval
	// runsCLI marks a tool whose whole purpose is to start a program.
	runsCLI
	// spendsMoney keeps a tool from a CLI that would not ask for approval.
	spendsMoney
)

type tool struct {
	name        string
	description string
	traits      traits
	// help takes the place of help tags, for a text that is not known until run time or differs between sets.
	help map[string]string
	handler
}

// A handler is a tool's function, with its arguments.
type handler struct {
	arguments []argument
	run       func(*call, json.RawMessage) (any, error)
}

// handle makes a handler of a function. Each field of In is an argument: required
// unless its json tag says omitempty, and described by its help tag. With help:"-"
// it is accepted but not listed.
func handle[In, Out any](run func(*call, In) (Out, error)) handler {
	fields := argumentsOf(reflect.TypeFor[In]())
	return handler{
		arguments: fields,
		run: func(c *call, arguments json.RawMessage) (any, error) {
			var in In
			if err := decodeArguments(arguments, fields, reflect.ValueOf(&in).Elem()); err != nil {
				return nil, err
			}
			return run(c, in)
		},
	}
}

func (t tool) has(trait traits) bool { return t.traits&trait != 0 }

func (t tool) listing() *mcp.Tool {
	listing := &mcp.Tool{Name: t.name, Description: t.description, InputSchema: schemaOf(t)}
	switch {
	case t.has(readOnly):
		listing.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	case !t.has(needsApproval):
		listing.Annotations = &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	}
	if t.has(alwaysLoaded) {
		listing.Meta = mcp.Meta{"anthropic/alwaysLoad": true}
	}
	return listing
}
