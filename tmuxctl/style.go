package tmuxctl

import (
	"fmt"
	"slices"
	"strings"
)

// A mark in a tiled pane's title, after a space, colours the title from there on.
const (
	// MarkAlert also flags the pane's window in the status line.
	MarkAlert   = "▲"
	MarkBusy    = "▶"
	MarkReady   = "●"
	MarkAbsent  = "○"
	MarkPending = "◆"
)

// Styles are written without commas, which would end the branch of a condition.
const (
	alertStyle   = "#[default fg=colour231 bg=colour160 bold]"
	busyStyle    = "#[default fg=green]"
	pendingStyle = "#[default fg=yellow]"
	plainStyle   = "#[default fg=colour244]"
)

// when writes a tmux format that is one of two others. The condition is a format, or the name of an option.
func when(condition, then, otherwise string) string {
	return "#{?" + condition + "," + then + "," + otherwise + "}"
}

func valueOf(name string) string { return "#{" + name + "}" }

// shortened is valueOf, cut to a number of columns.
func shortened(name string, columns int) string { return fmt.Sprintf("#{=/%d/…:%s}", columns, name) }

// atLeast is the condition that the terminal has so many columns.
func atLeast(columns int) string { return fmt.Sprintf("#{e|>=:#{client_width},%d}", columns) }

// styleCommands set the options of a session that this package has just created.
func (s Session) styleCommands() []command {
	// In a narrow terminal the banner and the list of windows need the room.
	firstHint, _, _ := strings.Cut(s.Hint, " · ")
	hint := when(atLeast(160), valueOf(hintOption), valueOf(shortHintOption))
	keys := when(atLeast(100), valueOf(keysOption), "")
	return append(s.statusLineCommands(), setOptions(command{"-t", s.target()},
		"destroy-unattached", "off",
		"mouse", "on",
		"renumber-windows", "on",
		"bell-action", "any",
		hintOption, literal(s.Hint),
		shortHintOption, literal(firstHint),
		bannerLeftOption, "1",
		"status-style", "default",
		"status-left", "#{W:"+bannerFormat()+"}",
		"status-left-length", "120",
		"status-right", "#[dim]"+when(tiledOption, " "+hint, "")+keys+" ",
		"status-right-length", "80")...)
}

// statusLineCommands give the session one status line with the usual three parts, whatever the user's has.
func (s Session) statusLineCommands() []command {
	side := func(name string) string { return "#{T;=/#{status-" + name + "-length}:status-" + name + "}" }
	window := func(focus, option string) string {
		return "#[range=window|#{window_index}" + focus + "]#{T:" + option + "}#[norange list=on default]#{window-status-separator}"
	}
	format := "#[align=left range=left]" + side("left") + "#[norange default]" +
		"#[list=on align=left]#[list=left-marker]<#[list=right-marker]>#[list=on]" +
		"#{W:" + window("", "window-status-format") + "," + window(" list=focus", "window-status-current-format") + "}" +
		"#[nolist align=right range=right]" + side("right") + "#[norange default]"
	return setOptions(command{"-t", s.target()}, "status", "on", "status-format[0]", format)
}

// uncoverBanner is for a session that this package did not style. It leaves a status line that has the list of windows.
func (s Session) uncoverBanner() command {
	listsWindows := "#{m:*window-status-format*,#{status-format[0]}}"
	isHidden := when(listsWindows, "#{==:#{status},off}", "1")
	return command{"if-shell", "-F", "-t", s.target(), isHidden, source(s.statusLineCommands()...)}
}

func windowStyleCommands(target string, where placement) []command {
	options := []string{"remain-on-exit", "failed"} // so that a program's last words can be read
	switch where {
	case overviewWindow:
		// A session that this package did not style has the banner in its list of windows.
		entry := when(bannerLeftOption, "", bannerFormat())
		options = append(options,
			"monitor-bell", "on",
			"pane-border-status", "off",
			"window-status-separator", " ",
			"window-status-format", entry,
			"window-status-current-format", entry)
	case ownWindow:
		options = append(options,
			"window-status-separator", " ",
			"window-status-format", "#[dim]#I:#W",
			"window-status-current-format", "#[bold]#I:#W")
	default:
		options = append(options, tiledWindowOptions()...)
	}
	return setOptions(command{"-w", "-t", target}, options...)
}

func tiledWindowOptions() []string {
	flag := when("#{m:* "+MarkAlert+"*,#{P:#{pane_title}}}", when(colourOption, "#[nodim fg=colour196]", "")+MarkAlert, "")
	// In a narrow terminal an alert leaves room only for the windows' numbers.
	name := func(narrow int) string {
		short := when("#{W:#{P:"+valueOf(alertOption)+"}}", "", ":"+shortened("window_name", narrow))
		return when(atLeast(160), ":"+shortened("window_name", 24), when(atLeast(120), ":"+shortened("window_name", narrow), short))
	}
	return []string{
		tiledOption, "1",
		"synchronize-panes", "off", // or a typed line would go to every pane
		"allow-set-title", "on",
		"automatic-rename-format", tiledPrefix + "#{P:" + when(titleOption, " "+valueOf(titleOption), "") + "}",
		"automatic-rename", "on",
		"window-status-separator", " ",
		"window-status-format", "#[dim]#I" + name(7) + flag,
		"window-status-current-format", "#[bold]#I" + name(14) + flag,
		"pane-border-status", "top",
		"pane-border-style", "fg=colour240",
		"pane-active-border-style", "fg=colour246",
		"pane-border-format", borderFormat(),
	}
}

func borderFormat() string {
	var restyle []string
	for _, part := range []struct{ mark, style string }{
		{MarkAlert, alertStyle},
		{MarkBusy, busyStyle},
		{MarkReady, plainStyle},
		{MarkAbsent, plainStyle},
		{MarkPending, pendingStyle},
	} {
		restyle = append(restyle, "s/ "+part.mark+"/ "+part.style+part.mark+"/")
	}
	coloured := "#{" + strings.Join(restyle, ";") + ":pane_title}"
	name := "#[fg=" + when(colourOption, valueOf(colourOption), "terminal") + " bold]" + when("pane_active", "#[reverse]", "")
	return name + " " + when(colourOption, coloured, "#{pane_title}") + " #[default]"
}

// retile lays a window's panes out evenly. It has tmux name the window again, unless the user has named it.
func retile(window string) []command {
	return []command{
		{"select-layout", "-t", window, "tiled"},
		{"set-option", "-F", "-w", "-t", window, "automatic-rename", "#{automatic-rename}"},
	}
}

func (p Pane) styleCommands(target, startID string) []command {
	options := []string{tagOption, tag(p.Key), startOption, startID, titleOption, literal(p.Title)}
	if p.Colour != 0 {
		options = append(options, colourOption, fmt.Sprint("colour", p.Colour))
	}
	if p.Overview {
		options = append(options, overviewOption, "1")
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
