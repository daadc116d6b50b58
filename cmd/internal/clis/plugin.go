package clis

import (
	_ "embed"
	"encoding/json"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// A plugin is a JavaScript file that a CLI loads, to be rung through and to report its
// events. It is plugin.js followed by the CLI's own script. bridge.go is the server's end.
type plugin struct {
	cli  string
	file func() string
	// scripts are the CLI's part of the file.
	scripts []string
}

//go:embed plugin.js
var pluginPrelude string

// bellVariable holds the loopback port that the plugin listens on, and its token.
func (p plugin) bellVariable() string { return "EARSHOT_" + strings.ToUpper(p.cli) + "_BELL" }

// eventsVariable is set by a plugin that reports events. An older one would take the request for them as a bell.
func (p plugin) eventsVariable() string { return "EARSHOT_" + strings.ToUpper(p.cli) + "_EVENTS" }

func (p plugin) variables() []string { return []string{p.bellVariable(), p.eventsVariable()} }

// server is the step for a plugin that also adds the server to its CLI.
func (p plugin) server() serverStep { return pluginFile{p.step()} }

func (p plugin) step() ownFile {
	return ownFile{what: "the plugin", file: p.file(), content: p.text, hooksSign: pluginHooksLine}
}

// These are the starts of two lines in a plugin.
const (
	pluginEntryLine = "const server = "
	pluginHooksLine = "const reportsEvents = true"
)

// launch keeps the options and variables that the user added to the plugin that is there.
func (p plugin) launch(chosen choices) launch {
	var old launch
	if file, err := configfile.Load(p.file()); err == nil {
		_, _ = decodePluginEntry(file, &old) // what cannot be read is written anew
	}
	return old.updated(chosen)
}

func (p plugin) text(chosen choices) string {
	return strings.NewReplacer(
		"SERVER", jsonText(p.launch(chosen)),
		"CLI_NAME", jsonText(p.cli),
		"REPORTS_EVENTS", jsonText(chosen.hooks),
		"EVENTS_VARIABLE", jsonText(p.eventsVariable()),
		"APPROVED_TOOLS", jsonText(chosen.approved),
		"ASK_TOOL", jsonText(askTool),
		"BELL_VARIABLE", jsonText(p.bellVariable()),
	).Replace(pluginPrelude + strings.Join(p.scripts, ""))
}

func (p plugin) hookProblem() string {
	file, err := configfile.Load(p.file())
	if err != nil || !strings.Contains(file.Text(), pluginHooksLine) {
		return missingHooks(p.cli)
	}
	return ""
}

type pluginFile struct{ ownFile }

func (pluginFile) registered(file *configfile.File) (*entry, error) {
	e := entry{name: serverName}
	found, err := decodePluginEntry(file, &e)
	if !found {
		return nil, nil
	}
	return &e, err
}

func decodePluginEntry(file *configfile.File, into any) (found bool, err error) {
	for line := range strings.Lines(file.Text()) {
		if server, found := strings.CutPrefix(line, pluginEntryLine); found {
			return true, json.Unmarshal([]byte(server), into)
		}
	}
	return false, nil
}

// pluginMeaning reads the events that all the plugins report.
func pluginMeaning(event Event) Meaning {
	switch event.Name {
	case "found": // by the server: see bridgeFile
		return Meaning{Identifies: true}
	case "started":
		return sessionStarted()
	case "prompt":
		return Meaning{Signs: prompted(event.Text).Signs}
	case "continued":
		return signOf(mesh.OtherwisePrompted)
	case "request": // whose system prompt is made anew
		return Meaning{Forgot: true, CanTellName: true}
	case "name": // which the plugin adds to the conversation
		return Meaning{CanTellName: true}
	case "compacted":
		return Meaning{Forgot: true}
	case "busy":
		return signOf(mesh.Progressed)
	case "tool":
		return toolEndedMayHint()
	case "dialog":
		return signOf(mesh.DialogOpened)
	case "idle":
		return pluginTurnEnded(event)
	}
	return Meaning{}
}

func pluginTurnEnded(event Event) Meaning {
	switch event.Detail {
	case "":
		return turnEnded(event.Text)
	case "interrupted", "MessageAbortedError": // the second is OpenCode's word
		return signOf(mesh.TurnInterrupted)
	}
	return signOf(mesh.TurnFailed)
}
