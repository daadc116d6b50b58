package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

// ServerName is what earshot is called in a CLI's list of MCP servers, and so in its tools' names, unless the user chose another name.
const ServerName = "earshot"

// A ServerStep makes a CLI start earshot, and can tell whether it does.
type ServerStep interface {
	Step
	// Registered returns nil if the file has no entry for earshot.
	Registered(file *configfile.File) (*Entry, error)
}

// An Entry is what earshot needs to know of any server in a CLI's list.
type Entry struct {
	Name    string    `json:"-"`
	Command string    `json:"command"`
	Args    []any     `json:"args"`
	URL     string    `json:"url"`
	HTTPURL string    `json:"httpUrl"`
	Env     Variables `json:"env"`
	// The CLIs turn an entry off with one of these.
	Enabled  *bool `json:"enabled"`
	Disabled bool  `json:"disabled"`
}

// IsOverHTTP reports whether the entry has a URL in place of a command.
func (e Entry) IsOverHTTP() bool { return e.Command == "" && (e.URL != "" || e.HTTPURL != "") }

func (e Entry) startsEarshot() bool {
	program := cli.ProgramName(e.Command)
	return program == "earshot" || program == "earshot-mcp"
}

// ServesOwnTools tells earshot from an entry in which it stands in for a tool that it replaces.
func (e Entry) ServesOwnTools() bool {
	choosesTools := func(arg any) bool { return strings.HasPrefix(fmt.Sprint(arg), "--tools") }
	return cli.ProgramName(e.Command) == "earshot" && len(e.Args) > 0 && e.Args[0] == "mcp" && !slices.ContainsFunc(e.Args, choosesTools)
}

// NameFor returns the name of the entry that setup keeps, given the one that is registered, if any.
func NameFor(found *Entry) string {
	if found != nil && found.ServesOwnTools() {
		return found.Name
	}
	return ServerName
}

// EarshotAmong also finds an entry that the user made under another name. It returns nil if there is none.
func EarshotAmong(entries []Entry) *Entry {
	isSoNamed := func(e Entry) bool { return e.Name == ServerName }
	for _, matches := range []func(Entry) bool{isSoNamed, Entry.ServesOwnTools, Entry.startsEarshot} {
		if i := slices.IndexFunc(entries, matches); i >= 0 {
			return &entries[i]
		}
	}
	return nil
}

// isWrapped reports whether another program, such as docker or ssh, starts earshot. Setup writes no such entry.
func (e Entry) isWrapped() bool {
	runsMCP := len(e.Args) > 0 && e.Args[0] == "mcp"
	return e.Command != "" && !e.startsEarshot() && !runsMCP
}

// errUsersEntry ends the note about an entry that setup did not write, and could not give back.
var errUsersEntry = errors.New("was left as it is. To have the CLI start earshot itself, delete the entry and run `earshot setup`")

// ServerEntry keeps earshot in the list of MCP servers of one of the user's files.
type ServerEntry struct {
	File string
	// List is where in the file the servers are.
	List configfile.Path
	// NewEntry adds what else this CLI wants in an entry. It may be nil.
	NewEntry func(Launch) any
	// PassedOn is a variable that the CLI hands on itself, and that its entry must therefore not set.
	PassedOn string
}

func (s ServerEntry) Change() Change { return Change{What: "the server", File: s.File} }

func (s ServerEntry) Add(file *configfile.File, chosen Choices) error {
	path := s.List.Child(chosen.Server)
	old, err := launchAt(file, path)
	if err != nil {
		return err
	}
	current := chosen.LaunchAfter(file, old)
	delete(current.Env, s.PassedOn)
	switch {
	case old != nil:
		return updateLaunch(file, path, *old, current)
	case s.NewEntry != nil:
		return file.Set(path, s.NewEntry(current))
	}
	return file.Set(path, current)
}

func (s ServerEntry) Remove(file *configfile.File, chosen Choices) error {
	path := s.List.Child(chosen.Server)
	old, err := launchAt(file, path)
	if err != nil {
		return err
	}
	if original := chosen.LaunchBefore(file, old); original != nil {
		return updateLaunch(file, path, *old, *original)
	}
	return file.Remove(path)
}

// launchAt returns nil if there is no entry, and an error if it is not setup's to change.
func launchAt(file *configfile.File, path configfile.Path) (*Launch, error) {
	var found Entry
	if _, err := file.Get(path, &found); err != nil {
		return nil, err
	}
	if err := found.CheckNotTheUsers(); err != nil {
		return nil, err
	}
	var old *Launch
	_, err := file.Get(path, &old)
	return old, err
}

// updateLaunch goes field by field, so that the user's own fields stay.
func updateLaunch(file *configfile.File, path configfile.Path, old, current Launch) error {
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
func updateVariables(file *configfile.File, env configfile.Path, old, current Variables) error {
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

// CheckNotTheUsers refuses an entry that setup did not write, and could not give back.
func (e Entry) CheckNotTheUsers() error {
	switch {
	case e.IsOverHTTP():
		return fmt.Errorf("earshot's entry has a URL, and %w", errUsersEntry)
	case e.isWrapped():
		return fmt.Errorf("earshot's entry runs %q, and %w", e.Command, errUsersEntry)
	}
	return nil
}

func (s ServerEntry) Registered(file *configfile.File) (*Entry, error) {
	entries, err := s.entries(file)
	return EarshotAmong(entries), err
}

// entries lists all the servers, by name.
func (s ServerEntry) entries(file *configfile.File) ([]Entry, error) {
	var list map[string]json.RawMessage
	if _, err := file.Get(s.List, &list); err != nil {
		return nil, err
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(list)) {
		e := Entry{Name: name}
		_ = json.Unmarshal(list[name], &e) // another server's entry may have any shape
		entries = append(entries, e)
	}
	return entries, nil
}

// StdioEntry is the [ServerEntry.NewEntry] of a CLI that wants an entry to say its transport.
func StdioEntry(launch Launch) any {
	return struct {
		Type string `json:"type"`
		Launch
	}{"stdio", launch}
}
