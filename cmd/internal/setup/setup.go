// Package setup registers earshot with agent CLIs, takes it out again, and checks the result.
//
// A [CLI] lists its steps, each of which keeps one thing in one file. This package has the kinds
// of [Step], runs them, and keeps a record of what --remove has to give back.
package setup

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/state"
)

// MessagingTools may run without approval, so that a woken agent never stops at a prompt.
var MessagingTools = []string{"join", "send", "messages", "ack", "history", "agents", "attach_info", "health", "emit_change_ping", "get_latest_pings"}

// AskTool is never approved in advance: it spends money and starts programs.
const AskTool = "ask"

// Sentences for a CLI's note.
const (
	ApproveByHand = "approve each of earshot's tools when it first asks. "
	CannotWake    = "Mail cannot wake it: tell it to listen for messages."
)

// A Setup registers earshot with agent CLIs, or takes it out again.
type Setup struct {
	DryRun bool `json:"dry_run"`
	Remove bool `json:"remove"`
	// AutoName and Hooks turn those on, and otherwise off.
	AutoName bool `json:"auto_name"`
	Hooks    bool `json:"hooks"`
	// KeepAutoName and KeepHooks overrule them with what each CLI was last set up with.
	KeepAutoName bool `json:"-"`
	KeepHooks    bool `json:"-"`
	// CodexUnload has Codex end a session with its terminal.
	CodexUnload bool `json:"codex_unload"`
	// CopilotExperimental turns on the setting that Copilot CLI's bell needs.
	CopilotExperimental bool `json:"copilot_experimental"`
	// GrokLeader does the same for Grok.
	GrokLeader bool `json:"grok_leader"`
}

// Choices are what the steps of a Setup go by.
type Choices struct {
	Binary          string // earshot's absolute path
	autoName, Hooks bool
	// OptIn allows the change to the CLI's global settings that its advice offers.
	OptIn bool
	// Settings are the variables that the entry has in place of the settings file's values.
	Settings Variables
	// Server is the name of earshot's entry. IsUsersEntry says that setup leaves that entry alone.
	Server       string
	IsUsersEntry bool
	// Approved are the tools that may run without a dialog.
	Approved []string
	// wasSetUp says that the CLI's files show an earlier setup.
	wasSetUp bool
	// edit has the record, and any other file that the step changes.
	*edit
}

// An Outcome is what a Setup did to one CLI, or would do in a dry run.
type Outcome struct {
	CLI     string   `json:"cli"`
	Title   string   `json:"title"`
	Changes []Change `json:"changes"`
	// AutoName says that its sessions will get a name without a join.
	AutoName bool     `json:"-"`
	Notes    []string `json:"notes,omitempty"`
	// Errors has one entry for each step that failed, with its remedy.
	Errors []string `json:"errors,omitempty"`
}

// A Change is something that was added to a file, or removed from it.
type Change struct {
	What string `json:"what"`
	File string `json:"file"`
	// TurnedOff says that a Setup without Hooks took them out.
	TurnedOff bool `json:"turned_off,omitempty"`
	// Followed says that the file was only brought into line with a change in another.
	Followed bool `json:"followed,omitempty"`
}

// TheHooks is what a step is called that installs hooks.
const TheHooks = "the hooks"

// A Result is all that a Setup did.
type Result struct {
	Settings SettingsOutcome `json:"settings"`
	CLIs     []Outcome       `json:"clis"`
	// IsUpgrade says that the last setup was by a version without private state.
	IsUpgrade bool `json:"-"`
}

// Run sets up the named CLIs, or else all that are installed. A step that fails
// is reported in its Outcome, and stops no other.
func (s Setup) Run(all CLIs, wanted []string) (Result, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return Result{}, fmt.Errorf("the CLIs' settings are in your home folder, but %w", err)
	}
	binary, err := process.OwnPath()
	if err != nil {
		return Result{}, err
	}
	chosen, err := s.choose(all, wanted, binary)
	if err != nil {
		return Result{}, err
	}
	known, err := readRecord()
	if err != nil {
		return Result{}, err
	}
	forSettings := missingFoldersOf(state.SettingsFile())
	result := Result{CLIs: []Outcome{}}
	var saved savedSettings
	if !s.Remove {
		result.Settings, saved = s.saveSettings(chosen)
	}
	for _, c := range chosen {
		choices := s.choicesFor(c, binary, saved, known)
		if choices.wasSetUp && len(known.Accounts) == 0 {
			result.IsUpgrade = true
		}
		outcome := s.runFor(c, choices, saved, known)
		if c.IsInstalled() || len(outcome.Changes) > 0 || len(outcome.Errors) > 0 {
			result.CLIs = append(result.CLIs, outcome)
		}
	}
	if !s.Remove {
		return result, s.recordFolders(forSettings)
	}
	result.Settings = s.unsaveSettings(all, chosen, result.CLIs, known)
	return result, s.removeEmptyFolders()
}

func (s Setup) choose(all CLIs, wanted []string, binary string) ([]*CLI, error) {
	known := strings.Join(all.Names(), ", ")
	var chosen []*CLI
	for _, name := range wanted {
		c := all.Lookup(name)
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
		return all, nil
	}
	chosen = slices.DeleteFunc(slices.Clone(all), func(c *CLI) bool { return !c.IsInstalled() && !c.hasProgram() })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("none of %s is on the PATH; install one, or give any MCP client the command `%s mcp`", known, binary)
	}
	return chosen, nil
}

func (c *CLI) steps() []Step {
	steps := []Step{c.Server()}
	if c.ExtraSteps != nil {
		steps = append(steps, c.ExtraSteps()...)
	}
	return steps
}

func (s Setup) choicesFor(c *CLI, binary string, saved savedSettings, known *record) Choices {
	found, _ := EntryOf(c.Server()) // the server's step reports a bad file
	trace := c.trace(found)
	optIns := map[string]bool{"codex": s.CodexUnload, "copilot": s.CopilotExperimental, "grok": s.GrokLeader}
	chosen := Choices{
		Binary:   binary,
		OptIn:    optIns[c.Name],
		Settings: saved.stayInEntry(c),
		Server:   NameFor(found),
		Approved: approvedFor(found),
		wasSetUp: trace != NoTrace,
	}
	chosen.autoName, chosen.Hooks = c.earlierFlags(known, found, trace)
	if !s.KeepAutoName {
		chosen.autoName = s.AutoName
	}
	if !s.KeepHooks {
		chosen.Hooks = s.Hooks
	}
	return chosen
}

func (s Setup) runFor(c *CLI, chosen Choices, saved savedSettings, known *record) Outcome {
	outcome := Outcome{CLI: c.Name, Title: c.Title, Changes: []Change{}, AutoName: chosen.autoName && c.GetsAutoName}
	if s.Remove {
		steps := c.steps()
		slices.Reverse(steps) // two steps may share a file
		s.runSteps(c.withoutShared(steps, known, &outcome), chosen, &outcome)
		if chosen.Server != ServerName {
			outcome.note(fmt.Sprintf("the entry %s in %s is your own, and still starts earshot", chosen.Server, c.Server().Change().File))
		}
		if len(outcome.Errors) == 0 {
			outcome.fail(s.changeRecord(func(r *record) { r.removeAccount(c) }))
		}
		return outcome
	}

	_, err := c.ProgramOr(saved.values[c.ProgramKey]) // after a dry run, the file does not have it
	if err == nil {
		err = s.changeRecord(func(r *record) { r.Accounts[c.accountKey()] = c.account(chosen) })
	}
	if err != nil {
		outcome.fail(err)
		return outcome
	}
	kept := s.keptOff(c, chosen)
	chosen = s.runSteps(c.steps(), chosen, &outcome)
	for _, note := range append(kept, s.notesFor(c, chosen)...) {
		outcome.note(note)
	}
	return outcome
}

// withoutShared leaves out of a removal the steps about files that another account still uses.
func (c *CLI) withoutShared(steps []Step, known *record, outcome *Outcome) []Step {
	return slices.DeleteFunc(steps, func(step Step) bool {
		file := subjectOf(step)
		sharer := known.sharer(c, file)
		if sharer != "" {
			outcome.note(fmt.Sprintf("%s stays as it is until `earshot setup --remove` is run for the account in %s, which uses it too", file, sharer))
		}
		return sharer != ""
	})
}

// runSteps returns the choices as they turned out.
func (s Setup) runSteps(steps []Step, chosen Choices, outcome *Outcome) Choices {
	failed := map[string]bool{}
	for _, step := range steps {
		file := subjectOf(step)
		if failed[file] {
			continue
		}
		changed, err := s.apply(step, chosen)
		switch {
		case errors.Is(err, errUsersEntry):
			chosen.IsUsersEntry = true
			chosen.Hooks = false // they need a server of the session's own
			outcome.note(file + ": " + err.Error())
		case err != nil:
			failed[file] = true
			outcome.Errors = append(outcome.Errors, s.explain(step, chosen, err))
		}
		for _, name := range changed {
			change := step.Change()
			change.Followed = name != change.File
			change.TurnedOff = change.What == TheHooks && !s.Remove && !chosen.Hooks
			change.File = name
			outcome.Changes = append(outcome.Changes, change)
		}
	}
	return chosen
}

// note passes over "", and what has been said.
func (o *Outcome) note(text string) {
	if text != "" && !slices.Contains(o.Notes, text) {
		o.Notes = append(o.Notes, text)
	}
}

// fail passes over nil.
func (o *Outcome) fail(err error) {
	if err != nil {
		o.Errors = append(o.Errors, err.Error())
	}
}

// subjectOf returns the file that a step is about. After one step has failed, the others about that file are skipped,
// so a switch is not turned on without its record, nor its record removed while it is on.
func subjectOf(s Step) string {
	if record, isRecord := s.(optInRecord); isRecord {
		return record.File
	}
	return s.Change().File
}

// keptOff tells of the flags that an earlier setup was given, and this one was not.
func (s Setup) keptOff(c *CLI, chosen Choices) []string {
	var notes []string
	if s.KeepAutoName && !chosen.autoName && c.GetsAutoName {
		notes = append(notes, "automatic names stay off, as they were: --auto-name turns them on")
	}
	if s.KeepHooks && !chosen.Hooks && c.HookProblem != nil {
		notes = append(notes, "the hooks stay off, as they were: --hooks turns them on")
	}
	return notes
}

func (s Setup) notesFor(c *CLI, chosen Choices) []string {
	notes := append(describeOwnSettings(chosen.Settings), c.Note)
	if found, _ := EntryOf(c.Server()); found != nil && !found.IsOverHTTP() && !s.DryRun {
		in := c.obstaclesTo(found)
		notes = slices.Concat(notes, in.fatal, in.partial)
	}
	if c.HookProblem != nil && chosen.Hooks && !s.DryRun {
		notes = append(notes, c.HookProblem())
	}
	if c.Advice != nil && !chosen.OptIn {
		notes = append(notes, c.Advice())
	}
	return notes
}

// apply returns the files that it changed. It tries a few times, since a running CLI writes its state into the same files.
func (s Setup) apply(step Step, chosen Choices) (changed []string, err error) {
	for range 5 {
		changed, err = s.applyOnce(step, chosen)
		if !errors.Is(err, configfile.ErrChanged) {
			break
		}
	}
	return changed, err
}

func (s Setup) applyOnce(step Step, chosen Choices) (changed []string, err error) {
	chosen.edit = &edit{}
	file, err := chosen.Load(step.Change().File)
	if err != nil {
		return nil, err
	}
	if err := chosen.loadRecord(); err != nil {
		return nil, err
	}
	if s.Remove {
		err = step.Remove(file, chosen)
	} else {
		err = step.Add(file, chosen)
	}
	if err != nil {
		return nil, err
	}
	if err := chosen.save(s.DryRun); err != nil {
		return nil, err
	}
	for _, file := range chosen.changedFiles() {
		changed = append(changed, file.Name())
	}
	return changed, nil
}

func (s Setup) explain(step Step, chosen Choices, cause error) string {
	name := step.Change().File
	failure := fmt.Sprintf("could not change %s: %v\nMend that and try again, or ", name, cause)
	if s.Remove {
		return failure + "take earshot's entries out by hand"
	}
	example := configfile.New(name)
	chosen.edit = &edit{Record: newRecord()} // which is never saved
	_ = step.Add(example, chosen)            // nothing in a new file can be in the way
	return failure + "add this by hand:\n\n" + strings.TrimSpace(example.Text())
}
