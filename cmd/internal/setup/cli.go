package setup

import "earshot/cmd/internal/cli"

// A CLI says how earshot is registered with one agent CLI.
type CLI struct {
	*cli.Info
	// Server is the step that makes the CLI start `earshot mcp`.
	Server func() ServerStep
	// ExtraSteps is the rest of its setup, such as approving the messaging tools.
	ExtraSteps func() []Step
	// Note is what setup tells the user about it.
	Note string
	// Advice says what its settings leave open, or is "" if all is well.
	Advice func() string
	// Obstacles looks for the settings that keep its entry from working.
	Obstacles func(*Obstacles, *Entry)
	// GetsAutoName says that its sessions can get a name without a join. Package clis sets it.
	GetsAutoName bool
}

// CLIs are all that can be set up.
type CLIs []*CLI

// Lookup returns the CLI that a person means by a name, or nil.
func (all CLIs) Lookup(name string) *CLI {
	return cli.Find(all, func(c *CLI) bool { return c.IsCalled(name) })
}

// Names lists them as people type them.
func (all CLIs) Names() (names []string) {
	for _, c := range all {
		names = append(names, c.Name)
	}
	return names
}
