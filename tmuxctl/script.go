package tmuxctl

import "strings"

// A command is one tmux command with its arguments, unquoted. A script is a list of them.
type command []string

// spellOut spells each argument of a script, and puts ";" between its commands.
func spellOut(script []command, spell func(arg string) string) []string {
	var all []string
	for _, cmd := range script {
		all = append(all, ";")
		for _, arg := range cmd {
			all = append(all, spell(arg))
		}
	}
	return all[1:]
}

// arguments writes a script for tmux's command line, where a final ";" in any argument ends a command.
func arguments(script []command) []string {
	return spellOut(script, func(arg string) string {
		if start, found := strings.CutSuffix(arg, ";"); found {
			return start + `\;`
		}
		return arg
	})
}

// source writes a script in tmux's own language, for a command that takes commands.
func source(script ...command) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "~", `\~`, "\n", `\n`)
	quote := func(arg string) string { return `"` + escape.Replace(arg) + `"` }
	return strings.Join(spellOut(script, quote), " ")
}

// literal protects text that tmux expands as a format, where "#(…)" would run a program.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

// withoutHooks wraps a script so that none of the user's after-* hooks runs
// between its commands. Such a hook could fail, add a pane where the script
// expects its own, or block and let another client's commands in.
//
// tmux runs no hooks for the commands of a hook, so the script becomes one of the
// session's for a moment. The session must exist: tmux 3.2 crashes otherwise.
func (s Session) withoutHooks(script ...command) []command {
	const hook = "after-show-messages" // any that people have no use for
	return []command{
		{"set-hook", "-t", s.target(), hook, source(script...)},
		{"set-hook", "-R", "-t", s.target(), hook},
		{"set-hook", "-u", "-t", s.target(), hook},
	}
}

// spawn completes a tmux command that starts the pane's program.
func (p Pane) spawn(start ...string) command {
	start = append(start, "-c", "#{HOME}") // the caller's folder may be removed or unmounted
	for _, pair := range p.Env {
		start = append(start, "-e", pair)
	}
	return append(start, p.Command...)
}
