// Package plugin writes the JavaScript plugin that several CLIs load, and is the server's end of its [Bridge].
package plugin

import (
	_ "embed"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
	"earshot/mesh"
)

// A Plugin is a JavaScript file that a CLI loads, to be rung through and to report its
// events. It is plugin.js followed by the CLI's own script. bridge.go is the server's end.
type Plugin struct {
	CLI, Title string
	File       func() string
	// Scripts are the CLI's part of the file.
	Scripts []string
}

//go:embed plugin.js
var prelude string

// bellVariable holds the loopback port that the plugin listens on, and its token.
func (p Plugin) bellVariable() string { return "EARSHOT_" + strings.ToUpper(p.CLI) + "_BELL" }

// eventsVariable is set by a plugin that reports events, as it does unless its hooks are off.
func (p Plugin) eventsVariable() string { return "EARSHOT_" + strings.ToUpper(p.CLI) + "_EVENTS" }

// Variables lead to one session's plugin, and so are among its CLI's session variables.
func (p Plugin) Variables() []string { return []string{p.bellVariable(), p.eventsVariable()} }

// Server is the step for a plugin that also adds the server to its CLI.
func (p Plugin) Server() setup.ServerStep { return pluginFile{p.Step()} }

// Step is the step for a plugin whose CLI has an entry for the server elsewhere.
func (p Plugin) Step() setup.OwnFile {
	return setup.OwnFile{What: "the plugin", File: p.File(), Content: p.text, HooksSign: hooksLine}
}

// hooksLine is in a plugin that reports events.
const hooksLine = "const reportsEvents = true"

// launch keeps the options and variables that the user added to the plugin that is there.
func (p Plugin) launch(chosen setup.Choices) setup.Launch {
	var old setup.Launch
	_, _ = decodeEntry(configfile.Peek(p.File()), &old) // what cannot be read is written anew
	return old.Updated(chosen)
}

func (p Plugin) text(chosen setup.Choices) string {
	return strings.NewReplacer(
		"SERVER", cli.JSONText(p.launch(chosen)),
		"CLI_NAME", cli.JSONText(p.CLI),
		"REPORTS_EVENTS", cli.JSONText(chosen.Hooks),
		"EVENTS_VARIABLE", cli.JSONText(p.eventsVariable()),
		"APPROVED_TOOLS", cli.JSONText(chosen.Approved),
		"ASK_TOOL", cli.JSONText(setup.AskTool),
		"BELL_VARIABLE", cli.JSONText(p.bellVariable()),
	).Replace(prelude + strings.Join(p.Scripts, ""))
}

// HookProblem says so if the plugin is missing, or reports no events.
func (p Plugin) HookProblem() string {
	if text, _ := os.ReadFile(p.File()); !strings.Contains(string(text), hooksLine) {
		return setup.MissingHooks(p.CLI)
	}
	return ""
}

// Outdated is the advice for a plugin that has no functions for the person, or "".
func (p Plugin) Outdated() string {
	if text, err := os.ReadFile(p.File()); err == nil && !strings.Contains(string(text), "session.privileged") {
		return setup.OlderHooks(p.CLI) + " and restart it"
	}
	return ""
}

type pluginFile struct{ setup.OwnFile }

func (pluginFile) Registered(file *configfile.File) (*setup.Entry, error) {
	e := setup.Entry{Name: setup.ServerName}
	found, err := decodeEntry(file, &e)
	if !found {
		return nil, nil
	}
	return &e, err
}

func decodeEntry(file *configfile.File, into any) (found bool, err error) {
	for line := range strings.Lines(file.Text()) {
		if server, found := strings.CutPrefix(line, setup.PluginEntryLine); found {
			return true, json.Unmarshal([]byte(server), into)
		}
	}
	return false, nil
}

// Meaning reads the events that all the plugins report.
func Meaning(event host.Event) host.Meaning {
	switch event.Name {
	case "found": // by the server: see BridgeFile
		return host.Meaning{Identifies: true}
	case "started":
		return host.SessionStarted()
	case "prompt":
		return host.Meaning{Signs: host.Prompted(event.Text).Signs}
	case "continued":
		return host.SignOf(mesh.OtherwisePrompted)
	case "request": // whose system prompt is made anew
		return host.Meaning{Forgot: true, CanTellName: true}
	case "name": // which the plugin adds to the conversation
		return host.Meaning{CanTellName: true}
	case "compacted":
		return host.Meaning{Forgot: true}
	case "busy":
		return host.SignOf(mesh.Progressed)
	case "retry":
		next, _ := time.Parse(time.RFC3339, event.Detail) // without one, the turn just goes on
		return host.Meaning{Signs: []mesh.Sign{{Kind: mesh.TurnDelayed, Failure: mesh.Failure{Until: next}}}}
	case "tool":
		return host.ToolEndedMayHint()
	case "dialog":
		return host.Meaning{Signs: []mesh.Sign{{Kind: mesh.DialogOpened, ID: event.Detail}}}
	case "answered":
		return host.Meaning{Signs: []mesh.Sign{{Kind: mesh.DialogClosed, ID: event.Detail}}}
	case "idle":
		return turnEnded(event)
	}
	return host.Meaning{}
}

func turnEnded(event host.Event) host.Meaning {
	switch event.Detail {
	case "":
		return host.TurnEnded(event.Text)
	case "interrupted", "MessageAbortedError": // the second is OpenCode's word
		return host.SignOf(mesh.TurnInterrupted)
	}
	return host.TurnFailed(mesh.Failure{Kind: failureOf(event.Detail)})
}

// failureOf reads OpenCode's name for an error, which an HTTP status may follow.
func failureOf(detail string) mesh.FailureKind {
	name, digits, _ := strings.Cut(detail, " ")
	switch name {
	case "ProviderAuthError":
		return mesh.NotSignedIn
	case "ContextOverflowError", "MessageOutputLengthError":
		return mesh.ContextFull
	}
	status, _ := strconv.Atoi(digits)
	return host.FailureOfStatus(status)
}
