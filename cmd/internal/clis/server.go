package clis

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// serverName is what earshot is called in a CLI's list of MCP servers, and so in its tools' names, unless the user chose another name.
const serverName = "earshot"

// A serverStep makes a CLI start earshot, and can tell whether it does.
type serverStep interface {
	step
	// registered returns nil if the file has no entry for earshot.
	registered(file *configfile.File) (*entry, error)
}

// An entry is what earshot needs to know of any server in a CLI's list.
type entry struct {
	name    string
	Command string    `json:"command"`
	Args    []any     `json:"args"`
	URL     string    `json:"url"`
	HTTPURL string    `json:"httpUrl"`
	Env     variables `json:"env"`
	// The CLIs turn an entry off with one of these.
	Enabled  *bool `json:"enabled"`
	Disabled bool  `json:"disabled"`
}

func (e entry) isOverHTTP() bool { return e.Command == "" && (e.URL != "" || e.HTTPURL != "") }

func (e entry) startsEarshot() bool {
	program := programName(e.Command)
	return program == "earshot" || program == "earshot-mcp"
}

// servesOwnTools tells earshot from an entry in which it stands in for a tool that it replaces.
func (e entry) servesOwnTools() bool {
	choosesTools := func(arg any) bool { return strings.HasPrefix(fmt.Sprint(arg), "--tools") }
	return programName(e.Command) == "earshot" && len(e.Args) > 0 && e.Args[0] == "mcp" && !slices.ContainsFunc(e.Args, choosesTools)
}

// nameFor returns the name of the entry that setup keeps, given the one that is registered, if any.
func nameFor(found *entry) string {
	if found != nil && found.servesOwnTools() {
		return found.name
	}
	return serverName
}

// earshotAmong also finds an entry that the user made under another name. It returns nil if there is none.
func earshotAmong(entries []entry) *entry {
	isSoNamed := func(e entry) bool { return e.name == serverName }
	for _, matches := range []func(entry) bool{isSoNamed, entry.servesOwnTools, entry.startsEarshot} {
		if i := slices.IndexFunc(entries, matches); i >= 0 {
			return &entries[i]
		}
	}
	return nil
}

// isWrapped reports whether another program, such as docker or ssh, starts earshot. Setup writes no such entry.
func (e entry) isWrapped() bool {
	runsMCP := len(e.Args) > 0 && e.Args[0] == "mcp"
	return e.Command != "" && !e.startsEarshot() && !runsMCP
}

// errUsersEntry ends the note about an entry that setup did not write, and could not give back.
var errUsersEntry = errors.New("was left as it is. To have the CLI start earshot itself, delete the entry and run `earshot setup`")

// serverEntry keeps earshot in the list of MCP servers of one of the user's files.
type serverEntry struct {
	file string
	// list is where in the file the servers are.
	list configfile.Path
	// newEntry adds what else this CLI wants in an entry. It may be nil.
	newEntry func(launch) any
	// passedOn is a variable that the CLI hands on itself, and that its entry must therefore not set.
	passedOn string
}

func (s serverEntry) change() Change { return Change{What: "the server", File: s.file} }

func (s serverEntry) add(file *configfile.File, chosen choices) error {
	path := s.list.Child(chosen.server)
	old, err := launchAt(file, path)
	if err != nil {
		return err
	}
	current := chosen.launchAfter(file, old)
	delete(current.Env, s.passedOn)
	switch {
	case old != nil:
		return updateLaunch(file, path, *old, current)
	case s.newEntry != nil:
		return file.Set(path, s.newEntry(current))
	}
	return file.Set(path, current)
}

func (s serverEntry) remove(file *configfile.File, chosen choices) error {
	path := s.list.Child(chosen.server)
	old, err := launchAt(file, path)
	if err != nil {
		return err
	}
	if original := chosen.launchBefore(file, old); original != nil {
		return updateLaunch(file, path, *old, *original)
	}
	return file.Remove(path)
}

// launchAt returns nil if there is no entry, and an error if it is not setup's to change.
func launchAt(file *configfile.File, path configfile.Path) (*launch, error) {
	var found entry
	if _, err := file.Get(path, &found); err != nil {
		return nil, err
	}
	if err := found.checkNotTheUsers(); err != nil {
		return nil, err
	}
	var old *launch
	_, err := file.Get(path, &old)
	return old, err
}

// updateLaunch goes field by field, so that the user's own fields stay.
func updateLaunch(file *configfile.File, path configfile.Path, old, current launch) error {
	var errs []error
	if old.Command != current.Command {
		errs = append(errs, file.Set(path.Child("command"), current.Command))
	}
	if !slices.Equal(old.Args, current.Args) {
		errs = append(errs, file.Set(path.Child("args"), current.Args))
	}
	env := path.Child("env")
	switch {
	case current.Env == nil:
		errs = append(errs, file.Remove(env))
	case maps.Equal(old.Env, current.Env):
	case old.Env == nil || updateVariables(file, env, old.Env, current.Env) != nil: // as in an inline TOML table
		errs = append(errs, file.Set(env, current.Env))
	}
	return errors.Join(errs...)
}

// updateVariables goes one by one, so that the user's own stay as they are written.
func updateVariables(file *configfile.File, env configfile.Path, old, current variables) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(current)) {
		if value, found := old[key]; !found || value != current[key] {
			errs = append(errs, file.Set(env.Child(key), current[key]))
		}
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(old))) {
		if _, stays := current[key]; !stays {
			errs = append(errs, file.Remove(env.Child(key)))
		}
	}
	return errors.Join(errs...)
}

func (e entry) checkNotTheUsers() error {
	switch {
	case e.isOverHTTP():
		return fmt.Errorf("earshot's entry has a URL, and %w", errUsersEntry)
	case e.isWrapped():
		return fmt.Errorf("earshot's entry runs %q, and %w", e.Command, errUsersEntry)
	}
	return nil
}

func (s serverEntry) registered(file *configfile.File) (*entry, error) {
	entries, err := s.entries(file)
	return earshotAmong(entries), err
}

// entries lists all the servers, by name.
func (s serverEntry) entries(file *configfile.File) ([]entry, error) {
	var list map[string]json.RawMessage
	if _, err := file.Get(s.list, &list); err != nil {
		return nil, err
	}
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(list)) {
		e := entry{name: name}
		_ = json.Unmarshal(list[name], &e) // another server's entry may have any shape
		entries = append(entries, e)
	}
	return entries, nil
}
