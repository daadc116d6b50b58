package ask

import "earshot/cmd/internal/cli"

// A CLI says how one agent CLI is run for an answer.
type CLI struct {
	*cli.Info
	// OneShot plans a read-only run that answers a prompt. It is nil if the CLI has none.
	OneShot func(Turn) (Run, error)
	// Writes says why OneShot cannot be kept from writing. Such a run takes [Question.MayWrite].
	Writes string
	// Resumes says that OneShot can keep a session and continue it, and Forks that it can start from a copy of an agent's.
	Resumes, Forks bool
}

// CLIs are all that earshot knows, also those that it cannot run.
type CLIs []*CLI

func (all CLIs) lookup(name string) *CLI {
	return cli.Find(all, func(c *CLI) bool { return c.IsCalled(name) })
}

func (all CLIs) names(match func(*CLI) bool) (names []string) {
	for _, c := range all {
		if match(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Askable lists those that can be run.
func (all CLIs) Askable() []string {
	return all.names(func(c *CLI) bool { return c.OneShot != nil })
}

// ReadOnly lists those whose runs cannot write.
func (all CLIs) ReadOnly() []string {
	return all.names(func(c *CLI) bool { return c.OneShot != nil && c.Writes == "" })
}

// IsAskable reports whether a word names a CLI that Ask can run.
func (all CLIs) IsAskable(word string) bool {
	c := all.lookup(word)
	return c != nil && c.OneShot != nil
}
