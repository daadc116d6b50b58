package clis

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// A step is one thing that setup keeps in one file. Its add and remove edit the
// file in memory, and leave it as it is when there is nothing to do. The kinds
// are serverEntry, listItems, tableKeys, hookList and ownFile.
//
// No step uses a CLI's own `mcp add`. Those rewrite the whole file and drop its
// owner and hard links, and one writes in the values of other servers' $VARIABLES.
type step interface {
	change() Change
	add(file *configfile.File, chosen choices) error
	remove(file *configfile.File) error
}

// approval is what a step is called that approves the messaging tools.
const approval = "approval of the messaging tools"

// listItems keeps items in a list of one of the user's JSON or YAML files.
type listItems struct {
	what  string
	file  string
	list  configfile.Path
	items []string
}

func (s listItems) change() Change { return Change{What: s.what, File: s.file} }

func (s listItems) add(file *configfile.File, _ choices) error {
	for _, item := range s.items {
		if err := file.AddItem(s.list, item); err != nil {
			return err
		}
	}
	return nil
}

func (s listItems) remove(file *configfile.File) error {
	for _, item := range slices.Backward(s.items) {
		if err := file.RemoveItem(s.list, item); err != nil {
			return err
		}
	}
	return nil
}

// tableKeys keeps keys with one value in a table of one of the user's files. A key that has another value is the user's.
type tableKeys struct {
	what  string
	file  string
	table configfile.Path
	keys  []string
	value string
}

func (s tableKeys) change() Change { return Change{What: s.what, File: s.file} }

func (s tableKeys) add(file *configfile.File, _ choices) error {
	for _, key := range s.keys {
		found, err := file.Get(s.table.Child(key), new(any))
		if err == nil && !found {
			err = file.Set(s.table.Child(key), s.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s tableKeys) remove(file *configfile.File) error {
	for _, key := range slices.Backward(s.keys) {
		var value any
		_, err := file.Get(s.table.Child(key), &value)
		if err == nil && value == s.value {
			err = file.Remove(s.table.Child(key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ownFileMark is in every file that an ownFile has written.
const ownFileMark = "Written by `earshot setup`"

// ownFile keeps a file that is earshot's alone. It leaves one that the user wrote under the same name.
type ownFile struct {
	what    string
	file    string
	content func(chosen choices) string
}

func (s ownFile) change() Change { return Change{What: s.what, File: s.file} }

func (s ownFile) add(file *configfile.File, chosen choices) error {
	if file.Text() != "" && !strings.Contains(file.Text(), ownFileMark) {
		return errors.New("`earshot setup` did not write this file, and has left it as it is. Rename it and run `earshot setup` again")
	}
	file.Replace(s.content(chosen))
	return nil
}

func (s ownFile) remove(file *configfile.File) error {
	if strings.Contains(file.Text(), ownFileMark) {
		file.Replace("")
	}
	return nil
}

// removeWithEmptyTable removes a key, and its table if that has no other. TOML would keep the header.
func removeWithEmptyTable(file *configfile.File, path configfile.Path) error {
	table := path[:len(path)-1]
	if err := file.Remove(path); err != nil || len(table) == 0 {
		return err
	}
	var others map[string]json.RawMessage
	if _, err := file.Get(table, &others); err != nil || len(others) > 0 {
		return err
	}
	return file.Remove(table)
}
