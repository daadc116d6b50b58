package mesh

import "earshot/mesh/internal/ident"

// The names that no agent can join as.
const (
	// Human is the person. It proves no authority.
	Human = ident.Human
	// Script is a command that was run without a name or a terminal.
	Script = ident.Script
	// Changes is the log of change pings.
	Changes = ident.Changes
)

// ParseName returns the one spelling of a name: lower-case NFC, without outer
// space or a leading @, and with dashes for inner spaces. It accepts name@machine.
func ParseName(written string) (string, error) { return ident.ParseName(written) }

// ParseAgent is [ParseName] for a name that an agent on this machine can join as.
func ParseAgent(written string) (string, error) { return ident.ParseAgent(written) }

// ParseMachine returns the one spelling of a machine's or a mesh's name. It is
// stricter than [ParseName], since the name is part of addresses on the network.
func ParseMachine(written string) (string, error) { return ident.ParseMachine(written) }

// NameLike makes a valid name out of free text, such as a folder's or a
// client's name. It returns "" if nothing usable is left.
func NameLike(text string) string { return ident.NameLike(text) }

// FindProject returns the git repository that a directory lies in. Worktrees share one.
func FindProject(dir string) Project { return ident.FindProject(dir) }

// FindCheckout returns the top of the worktree that a directory lies in, its git folder, and
// the one that all worktrees share. They are "" outside a repository. It reads files, and runs no git.
func FindCheckout(dir string) (top, git, common string) { return ident.FindCheckout(dir) }

// ParseProject accepts a repository as a person names it: by a directory in it, its remote or its name.
func ParseProject(written string) Project { return ident.ParseProject(written) }
