package tmuxctl

import (
	"fmt"
	"slices"
)

// styleCommands set the options of a session that this package has just created.
func (s Session) styleCommands() []command {
	// In a narrow terminal the list of windows needs the room.
	const keysIfWide = "#{?#{e|>=:#{client_width},100},#{" + keysOption + "},}"
	return setOptions(command{"-t", s.target()},
		"destroy-unattached", "off",
		"mouse", "on",
		"status-style", "default",
		"status-left", "#[bold,reverse] #S #[default] ",
		"status-left-length", "24",
		"status-right", "#[dim]"+literal(s.Hint)+keysIfWide+" ",
		"status-right-length", "80")
}

func windowStyleCommands(target string, where placement) []command {
	options := []string{
		"remain-on-exit", "failed", // so that a program's last words can be read
		"window-status-format", "#[dim] #I:#W ",
		"window-status-current-format", "#[bold] #I:#W ",
	}
	if where != ownWindow {
		options = append(options,
			tiledOption, "1",
			"synchronize-panes", "off", // or a typed line would go to every pane
			"allow-set-title", "on",
			"pane-border-status", "top",
			"pane-border-style", "fg=colour240",
			"pane-active-border-style", "fg=colour246",
			"pane-border-format", "#[fg=#{?"+colourOption+",#{"+colourOption+"},terminal}]#[bold]#{?pane_active,#[reverse],} #{pane_title} #[default]")
	}
	return setOptions(command{"-w", "-t", target}, options...)
}

func (p Pane) styleCommands(target, startID string) []command {
	options := []string{tagOption, tag(p.Key), startOption, startID}
	if p.Colour != 0 {
		options = append(options, colourOption, fmt.Sprint("colour", p.Colour))
	}
	script := setOptions(command{"-p", "-t", target}, options...)
	return append(script, command{"select-pane", "-t", target, "-T", literal(p.Title)})
}

// setOptions takes names and values in turn. An option that this tmux lacks is passed over.
func setOptions(scope command, options ...string) []command {
	var script []command
	for i := 0; i < len(options); i += 2 {
		script = append(script, slices.Concat(command{"set-option", "-q"}, scope, options[i:i+2]))
	}
	return script
}
