package clis

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/refusal"
)

// MessagingTools may run without approval, so that a woken agent never stops at a prompt.
var MessagingTools = []string{"join", "send", "messages", "ack", "history", "agents", "attach_info", "health", "emit_change_ping", "get_latest_pings"}

// messagingToolsAs spells each of them as a CLI's rules do.
func messagingToolsAs(format string) []string {
	var names []string
	for _, tool := range MessagingTools {
		names = append(names, fmt.Sprintf(format, tool))
	}
	return names
}

// askTool is never approved in advance: it spends money and starts programs.
const askTool = "ask"

// Sentences for a CLI's note.
const (
	approveByHand = "approve each of earshot's tools when it first asks. "
	cannotWake    = "Mail cannot wake it: tell it to listen for messages."
)

// A Setup registers earshot with agent CLIs, or takes it out again.
type Setup struct {
	DryRun bool `json:"dry_run"`
	Remove bool `json:"remove"`
	// AutoName and Hooks turn those on, and otherwise off.
	AutoName bool `json:"auto_name"`
	Hooks    bool `json:"hooks"`
	// CodexUnload has Codex end a session with its terminal.
	CodexUnload bool `json:"codex_unload"`
	// CopilotExperimental turns on the setting that Copilot CLI's bell needs.
	CopilotExperimental bool `json:"copilot_experimental"`
	// GrokLeader does the same for Grok.
	GrokLeader bool `json:"grok_leader"`
}

// choices are what the steps of a Setup go by.
type choices struct {
	binary          string // earshot's absolute path
	autoName, hooks bool
	// optIn allows the change to the CLI's global settings that its advice offers.
	optIn bool
	// settings are the variables that the entry has in place of the settings file's values.
	settings variables
}

// An Outcome is what a Setup did to one CLI, or would do in a dry run.
type Outcome struct {
	CLI     string   `json:"cli"`
	Title   string   `json:"title"`
	Changes []Change `json:"changes"`
	Notes   []string `json:"notes,omitempty"`
	// Errors has one entry for each step that failed, with its remedy.
	Errors []string `json:"errors,omitempty"`
}

// A Change is something that was added to a file, or removed from it.
type Change struct {
	What string `json:"what"`
	File string `json:"file"`
	// TurnedOff says that a Setup without Hooks took them out.
	TurnedOff bool `json:"turned_off,omitempty"`
}

const theHooks = "the hooks"

// A Result is all that a Setup did.
type Result struct {
	Settings SettingsOutcome `json:"settings"`
	CLIs     []Outcome       `json:"clis"`
}

// Run sets up the named CLIs, or else all that are installed. A step that fails
// is reported in its Outcome, and stops no other.
func (s Setup) Run(wanted []string) (Result, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return Result{}, fmt.Errorf("the CLIs' settings are in your home folder, but %w", err)
	}
	binary, err := process.OwnPath()
	if err != nil {
		return Result{}, err
	}
	chosen, err := s.choose(wanted, binary)
	if err != nil {
		return Result{}, err
	}
	result := Result{CLIs: []Outcome{}}
	var saved savedSettings
	if !s.Remove {
		result.Settings, saved = s.saveSettings(chosen)
	}
	for _, c := range chosen {
		outcome := s.runFor(c, binary, saved)
		if c.isInstalled() || len(outcome.Changes) > 0 || len(outcome.Errors) > 0 {
			result.CLIs = append(result.CLIs, outcome)
		}
	}
	if s.Remove {
		result.Settings = s.unsaveSettings(chosen, result.CLIs)
	}
	return result, nil
}

func (s Setup) choose(wanted []string, binary string) ([]*cli, error) {
	known := strings.Join(Names(), ", ")
	var chosen []*cli
	for _, name := range wanted {
		c := lookup(name)
		if c == nil {
			return nil, refusal.Errorf("%.40q is no CLI that earshot knows; choose from %s, or give any MCP client the command `%s mcp`", name, known, binary)
		}
		chosen = append(chosen, c)
	}
	if len(chosen) > 0 {
		return chosen, nil
	}
	// Removal also visits the settings that an uninstalled CLI left.
	if s.Remove {
		return supported, nil
	}
	chosen = slices.DeleteFunc(slices.Clone(supported), func(c *cli) bool { return !c.isInstalled() && !c.hasProgram() })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("none of %s is on the PATH; install one, or give any MCP client the command `%s mcp`", known, binary)
	}
	return chosen, nil
}

func installed() []*cli {
	return slices.DeleteFunc(slices.Clone(supported), func(c *cli) bool { return !c.isInstalled() })
}

func (c *cli) steps() []step {
	steps := []step{c.server()}
	if c.extraSteps != nil {
		steps = append(steps, c.extraSteps()...)
	}
	return steps
}

func (s Setup) runFor(c *cli, binary string, saved savedSettings) Outcome {
	outcome := Outcome{CLI: c.name, Title: c.title, Changes: []Change{}}
	steps := c.steps()
	if s.Remove {
		slices.Reverse(steps) // two steps may share a file
	} else if _, err := c.programWith(saved.program(c)); err != nil {
		outcome.Errors = append(outcome.Errors, err.Error())
		return outcome
	}
	optIns := map[string]bool{"codex": s.CodexUnload, "copilot": s.CopilotExperimental, "grok": s.GrokLeader}
	chosen := choices{binary: binary, autoName: s.AutoName, hooks: s.Hooks, optIn: optIns[c.name], settings: saved.stayInEntry(c)}
	failed := map[string]bool{}
	for _, step := range steps {
		file := subjectOf(step)
		if failed[file] {
			continue
		}
		changed, err := s.apply(step, chosen)
		switch {
		case errors.Is(err, errUsersEntry):
			chosen.hooks = false // they need a server of the session's own
			outcome.Notes = append(outcome.Notes, file+": "+err.Error())
		case err != nil:
			failed[file] = true
			outcome.Errors = append(outcome.Errors, s.explain(step, chosen, err))
		case changed:
			change := step.change()
			change.TurnedOff = change.What == theHooks && !s.Remove && !chosen.hooks
			outcome.Changes = append(outcome.Changes, change)
		}
	}
	if !s.Remove {
		outcome.Notes = append(outcome.Notes, s.notesFor(c, chosen)...)
	}
	return outcome
}

// subjectOf returns the file that a step is about. After one step has failed, the others about that file are skipped,
// so a switch is not turned on without its record, nor its record removed while it is on.
func subjectOf(s step) string {
	if record, isRecord := s.(optInRecord); isRecord {
		return record.file
	}
	return s.change().File
}

func (s Setup) notesFor(c *cli, chosen choices) []string {
	notes := append(describeOwnSettings(chosen.settings), c.note)
	if c.hookProblem != nil && chosen.hooks && !s.DryRun {
		notes = append(notes, c.hookProblem())
	}
	if c.advice != nil && !chosen.optIn {
		notes = append(notes, c.advice())
	}
	return slices.DeleteFunc(slices.Compact(notes), func(note string) bool { return note == "" })
}

// apply tries a few times, since a running CLI writes its state into the same files.
func (s Setup) apply(step step, chosen choices) (changed bool, err error) {
	for range 5 {
		changed, err = s.applyOnce(step, chosen)
		if !errors.Is(err, configfile.ErrChanged) {
			break
		}
	}
	return changed, err
}

func (s Setup) applyOnce(step step, chosen choices) (changed bool, err error) {
	file, err := configfile.Load(step.change().File)
	if err != nil {
		return false, err
	}
	if s.Remove {
		err = step.remove(file)
	} else {
		err = step.add(file, chosen)
	}
	if err != nil || !file.Changed() {
		return false, err
	}
	if s.DryRun {
		return true, file.Writable()
	}
	return true, file.Save()
}

func (s Setup) explain(step step, chosen choices, cause error) string {
	name := step.change().File
	failure := fmt.Sprintf("could not change %s: %v\nMend that and try again, or ", name, cause)
	if s.Remove {
		return failure + "take earshot's entries out by hand"
	}
	example := configfile.New(name)
	_ = step.add(example, chosen) // nothing in a new file can be in the way
	return failure + "add this by hand:\n\n" + strings.TrimSpace(example.Text())
}
