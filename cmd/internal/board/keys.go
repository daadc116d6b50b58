package board

import (
	"charm.land/bubbles/v2/key"

	"earshot/cmd/internal/render"
)

type keys struct {
	up, down, pageUp, pageDown key.Binding

	write, terminal, mail, pause, pauseAll, markRead, leave key.Binding
	// These two end a line that is being typed.
	send, cancel key.Binding
}

func newKeys(inWindow bool) keys {
	bind := func(shown, meaning string, names ...string) key.Binding {
		return key.NewBinding(key.WithKeys(names...), key.WithHelp(shown, meaning))
	}
	k := keys{
		up:       bind("↑↓", "choose", "up", "k"),
		down:     bind("", "", "down", "j"),
		pageUp:   bind("", "", "pgup"),
		pageDown: bind("", "", "pgdown"),
		write:    bind("Enter", "answer", "enter"),
		terminal: bind("t", "terminal", "t", "ctrl+t"),
		mail:     bind("m", "mail", "m"),
		markRead: bind("x", "read", "x"),
		pause:    bind("p/P", "pause", "p"),
		pauseAll: bind("", "", "P"),
		leave:    bind("q", "quit", "q", "ctrl+c", "ctrl+d"),
		send:     bind("Enter", "send", "enter"),
		cancel:   bind("Esc", "cancel", "esc"),
	}
	if inWindow {
		k.leave = bind("Tab", "back", "tab", "q", "esc", "ctrl+c")
	}
	return k
}

// listKeys lists keys with their meanings. If they do not fit in width, the first ones go, which are the easiest to guess.
func listKeys(p *render.Printer, width int, bindings ...key.Binding) string {
	var listed []string
	for _, binding := range bindings {
		listed = append(listed, p.Bold(binding.Help().Key)+p.Dim(" "+binding.Help().Desc))
	}
	line := render.Join("  ", listed...)
	if render.Width(line) > width && len(bindings) > 1 {
		return listKeys(p, width, bindings[1:]...)
	}
	return line
}
