package tmuxctl

import "strings"

// A command is one tmux command with its arguments, unquoted. A script is a list of them.
type command []string

// arguments writes a script for tmux's command line, where a final ";" in any argument ends a command.
func arguments(script []command) []string {
	var args []string
	for _, cmd := range script {
		args = append(args, ";")
		for _, arg := range cmd {
			if start, found := strings.CutSuffix(arg, ";"); found {
				arg = start + `\;`
			}
			args = append(args, arg)
		}
	}
	return args[1:]
}

// source writes a script in tmux's own language, for a command that takes commands.
func source(script ...command) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "~", `\~`, "\n", `\n`)
	var words []string
	for _, cmd := range script {
		words = append(words, ";")
		for _, arg := range cmd {
			words = append(words, `"`+escape.Replace(arg)+`"`)
		}
	}
	return strings.Join(words[1:], " ")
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
