package clis

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"earshot/cmd/internal/configfile"
)

// serverName is what earshot is called in a CLI's list of MCP servers, and so in its tools' names.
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
}

func (e entry) isOverHTTP() bool { return e.Command == "" && (e.URL != "" || e.HTTPURL != "") }

func (e entry) startsEarshot() bool {
	program := programName(e.Command)
	return program == "earshot" || program == "earshot-mcp"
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
}

func (s serverEntry) change() Change { return Change{What: "the server", File: s.file} }

func (s serverEntry) path() configfile.Path { return s.list.Child(serverName) }

func (s serverEntry) add(file *configfile.File, chosen choices) error {
	if err := s.checkNotTheUsers(file); err != nil {
		return err
	}
	var old *launch
	if _, err := file.Get(s.path(), &old); err != nil {
		return err
	}
	if old != nil {
		return s.update(file, *old, old.updated(chosen))
	}
	if s.newEntry != nil {
		return file.Set(s.path(), s.newEntry(newLaunch(chosen)))
	}
	return file.Set(s.path(), newLaunch(chosen))
}

// update goes field by field, so that the user's own fields stay.
func (s serverEntry) update(file *configfile.File, old, current launch) error {
	var errs []error
	if old.Command != current.Command {
		errs = append(errs, file.Set(s.path().Child("command"), current.Command))
	}
	if !slices.Equal(old.Args, current.Args) {
		errs = append(errs, file.Set(s.path().Child("args"), current.Args))
	}
	if !maps.Equal(old.Env, current.Env) {
		errs = append(errs, file.Set(s.path().Child("env"), current.Env))
	}
	return errors.Join(errs...)
}

func (s serverEntry) remove(file *configfile.File) error {
	if err := s.checkNotTheUsers(file); err != nil {
		return err
	}
	return file.Remove(s.path())
}

func (s serverEntry) checkNotTheUsers(file *configfile.File) error {
	var old entry
	if _, err := file.Get(s.path(), &old); err != nil {
		return err
	}
	return old.checkNotTheUsers()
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

// registered also finds an entry that the user made under another name.
func (s serverEntry) registered(file *configfile.File) (*entry, error) {
	entries, err := s.entries(file)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.name == serverName })
	if i < 0 {
		i = slices.IndexFunc(entries, entry.startsEarshot)
	}
	if i < 0 {
		return nil, nil
	}
	return &entries[i], nil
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
