package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
)

// A SettingsOutcome is what a Setup did to earshot's own settings file, or would do in a dry run.
type SettingsOutcome struct {
	File    string          `json:"file"`
	Changes []SettingChange `json:"changes"`
	Error   string          `json:"error,omitempty"`
}

// A SettingChange is a value that was saved in the file, or removed from it.
type SettingChange struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// From is the variable that gave the value, or the CLIs whose entries had it.
	From string `json:"from,omitempty"`
	// Was is the value that it replaced in the file.
	Was string `json:"was,omitempty"`
}

func (c SettingChange) withoutPasswords() SettingChange {
	c.Value = state.WithoutPassword(c.Value)
	c.Was = state.WithoutPassword(c.Was)
	return c
}

// savedSettings say which variables the entries can do without.
type savedSettings struct {
	values map[*state.Key]string // in the file
	// fromShell are the keys whose value this shell gave, which overrules every entry's.
	fromShell []*state.Key
}

// saveSettings fills the file from this shell's variables, and else from the CLIs' entries.
// It goes first, so that no entry gives up a value that the file does not have yet.
func (s Setup) saveSettings(chosen []*CLI) (SettingsOutcome, savedSettings) {
	outcome := SettingsOutcome{File: state.SettingsFile(), Changes: []SettingChange{}}
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(c *CLI) bool { return !c.hasProgram() })
	if len(chosen) == 0 {
		return outcome, savedSettings{}
	}
	current := state.ReadSettings()
	inEntries := map[*CLI]Variables{}
	for _, c := range chosen {
		inEntries[c] = c.settingsInEntry()
	}
	saved := savedSettings{values: map[*state.Key]string{}}
	wanted := map[*state.Key]string{}
	var byHand []string
	for _, key := range state.Keys() {
		change := SettingChange{Key: key.Name, Was: current.InFile(key)}
		switch setting := current.Get(key); setting.Source {
		case state.FromVariable:
			change.Value = setting.Value
			change.From = setting.Variable
			saved.fromShell = append(saved.fromShell, key)
		case state.FromDefault:
			change.Value, change.From = commonestValue(key, chosen, inEntries)
		}
		saved.values[key] = change.Was
		if change.Value != "" && change.Value != change.Was {
			wanted[key] = change.Value
			outcome.Changes = append(outcome.Changes, change.withoutPasswords())
			byHand = append(byHand, key.Assignment(state.WithoutPassword(change.Value)))
		}
	}
	if len(wanted) == 0 {
		return outcome, saved
	}
	if err := state.SaveSettings(wanted, s.DryRun); err != nil {
		outcome.Changes = []SettingChange{}
		outcome.Error = fmt.Sprintf("could not change %s: %v\nMend that and try again, or add this by hand:\n\n%s", outcome.File, err, strings.Join(byHand, "\n"))
		return outcome, savedSettings{}
	}
	maps.Copy(saved.values, wanted)
	return outcome, saved
}

// hasProgram also finds a CLI that is off the PATH, and known only by the variable in its entry.
func (c *CLI) hasProgram() bool {
	_, err := c.Program()
	return err == nil || cli.CanRun(movable(c.ProgramKey, c.settingsInEntry()[c.ProgramKey.Variable()]))
}

// commonestValue returns the value that most entries give a key, and who they are.
func commonestValue(key *state.Key, chosen []*CLI, inEntries map[*CLI]Variables) (value, from string) {
	holders := map[string][]string{}
	for _, c := range chosen {
		found := movable(key, inEntries[c][key.Variable()])
		if found == "" {
			continue
		}
		holders[found] = append(holders[found], c.Name)
		if len(holders[found]) > len(holders[value]) {
			value = found
		}
	}
	return value, strings.Join(holders[value], ", ")
}

// movable returns an entry's value as the file would have it, or "" if it would not mean the same there.
// Several CLIs expand $NAME or {env:NAME} in their entries.
func movable(key *state.Key, written string) string {
	value, valid := key.Clean(written)
	if !valid || strings.ContainsAny(written, "${") {
		return ""
	}
	return value
}

// settingsInEntry returns the variables of earshot's entry that are keys of the file. An entry that setup leaves alone has none.
func (c *CLI) settingsInEntry() Variables {
	found, err := EntryOf(c.Server())
	if err != nil || found == nil || found.CheckNotTheUsers() != nil {
		return nil
	}
	settings := Variables{}
	for _, key := range state.Keys() {
		if value := found.Env[key.Variable()]; strings.TrimSpace(value) != "" {
			settings[key.Variable()] = value
		}
	}
	return settings
}

// stayInEntry returns the variables that a CLI's entry keeps, since the file says something else.
func (s savedSettings) stayInEntry(c *CLI) Variables {
	kept := c.settingsInEntry()
	for key, saved := range s.values {
		isInFile := saved != "" && saved == movable(key, kept[key.Variable()])
		if isInFile || slices.Contains(s.fromShell, key) {
			delete(kept, key.Variable())
		}
	}
	return kept
}

// describeOwnSettings tells of an entry's variables, which win over the file for that CLI.
func describeOwnSettings(inEntry Variables) []string {
	var findings []string
	current := state.ReadSettings()
	for _, key := range state.Keys() {
		value, isSet := inEntry[key.Variable()]
		if !isSet {
			continue
		}
		finding := fmt.Sprintf("its entry has %s=%s, which hides the settings file's %s from this CLI: ", key.Variable(), state.WithoutPassword(value), key.Name)
		inFile := current.InFile(key)
		if clean := movable(key, value); clean != "" && (inFile == "" || inFile == clean) {
			findings = append(findings, finding+"`earshot setup` moves it there, unless entries disagree")
		} else {
			findings = append(findings, finding+"to end that, delete it there, or run `earshot setup` with that variable set")
		}
	}
	return findings
}

// unsaveSettings takes out of the file what setup has saved there, once no CLI is left that uses it.
func (s Setup) unsaveSettings(all CLIs, removed []*CLI, outcomes []Outcome, known *record) SettingsOutcome {
	outcome := SettingsOutcome{File: state.SettingsFile(), Changes: []SettingChange{}}
	stays := cli.Find(all, func(c *CLI) bool {
		found, _ := EntryOf(c.Server()) // a file that cannot be read starts no server
		return len(known.otherAccounts(c)) > 0 || found != nil && (!slices.Contains(removed, c) || found.CheckNotTheUsers() != nil)
	})
	if stays != nil || slices.ContainsFunc(outcomes, func(o Outcome) bool { return len(o.Errors) > 0 }) {
		return outcome
	}
	values, err := state.UnsaveSettings(s.DryRun)
	if err != nil {
		outcome.Error = fmt.Sprintf("could not change %s: %v\nMend that and try again, or delete the lines that `earshot setup` saved", outcome.File, err)
		return outcome
	}
	for _, key := range state.Keys() {
		if value, isRemoved := values[key]; isRemoved {
			outcome.Changes = append(outcome.Changes, SettingChange{Key: key.Name, Value: state.WithoutPassword(value)})
		}
	}
	return outcome
}
