package adapter

import (
	"slices"
	"strings"
)

// A Launch is what `run` and `up` know of a CLI beyond its name. Every part may be missing.
type Launch struct {
	// WithRole returns the arguments that add a text to its instructions, or nil if these allow none. Its server then tells the text.
	WithRole func(args []string, text string) []string
	// Resuming returns the arguments that open a session again, with the options that it was started with.
	Resuming func(args []string, session string) []string
	// Gone has what it may print as it refuses to resume a session that it no longer has.
	Gone []string
	// Questions are those that it may ask as it starts, before mail can wake it.
	Questions []Question
	// InWorktree says what it will stop to ask in a worktree, with the remedy, or is "".
	InWorktree func(Worktree) string
}

// A Question is known by some Words on the screen. Its Subject follows "It asks".
type Question struct{ Words, Subject string }

// AsksForTrust is the question that most CLIs have.
func AsksForTrust(words string) Question {
	return Question{Words: words, Subject: "whether to trust its folder"}
}

// A Worktree is a checkout that earshot has made for an agent.
type Worktree struct {
	Path string
	// IsNew says that no agent has been started in it yet.
	IsNew bool
}

// A Syntax tells a CLI's options from its prompt. An option that it does not list takes one value, if a word follows.
type Syntax struct {
	// Switches take no value, and Lists any number. Both are separated by spaces, as Once is.
	Switches, Lists string
	// Once has the options that choose a session or give it a first prompt.
	Once string
	// KeepsOperands says that a word which belongs to no option is no prompt.
	KeepsOperands bool
}

// Lasting returns those of the arguments that also hold for a resumed session.
func (s Syntax) Lasting(args []string) (kept []string) {
	has := func(list, option string) bool { return slices.Contains(strings.Fields(list), option) }
	open := "" // the option that would take the next word
	for i, arg := range args {
		isKept := s.KeepsOperands
		option, _, hasValue := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return kept
		case i > 0 && has(s.Switches, args[i-1]) && has("true false", arg): // which some CLIs take for its value
			isKept = !has(s.Once, args[i-1])
		case strings.HasPrefix(arg, "-") && !strings.ContainsAny(option, " \n"):
			isKept = !has(s.Once, option)
			open = option
			if hasValue || has(s.Switches, option) {
				open = ""
			}
		case open != "":
			isKept = !has(s.Once, open)
			if !has(s.Lists, open) {
				open = ""
			}
		}
		if isKept {
			kept = append(kept, arg)
		}
	}
	return kept
}
