package clis

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

// A step is one thing that setup keeps in one file. Its add and remove edit the
// file in memory, and leave it as it is when there is nothing to do. The kinds
// are serverEntry, approvals, listItems, hookList, optIn and ownFile.
//
// No step uses a CLI's own `mcp add`. Those rewrite the whole file and drop its
// owner and hard links, and one writes in the values of other servers' $VARIABLES.
type step interface {
	change() Change
	add(file *configfile.File, chosen choices) error
	remove(file *configfile.File, chosen choices) error
}

// listItems keeps items that can only be earshot's in a list of one of the user's files.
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

func (s listItems) remove(file *configfile.File, _ choices) error {
	for _, item := range slices.Backward(s.items) {
		if err := file.RemoveItem(s.list, item); err != nil {
			return err
		}
	}
	return nil
}

// ownFileMark is in every file that an ownFile has written.
const ownFileMark = "Written by `earshot setup`"

// ownFile keeps a file that is earshot's alone. It leaves one that the user wrote under the same name, or has edited.
type ownFile struct {
	what    string
	file    string
	content func(chosen choices) string
	// hooksSign is in the content only with the hooks.
	hooksSign string
	// unchanging is the content that the versions without a checksum wrote, if there is just one.
	unchanging string
}

func (s ownFile) change() Change { return Change{What: s.what, File: s.file} }

func (s ownFile) add(file *configfile.File, chosen choices) error {
	if file.Text() != "" && !strings.Contains(file.Text(), ownFileMark) {
		return errors.New("`earshot setup` did not write this file, and has left it as it is. Rename it and run `earshot setup` again")
	}
	return s.replace(file, s.content(chosen), chosen)
}

func (s ownFile) remove(file *configfile.File, chosen choices) error {
	if !strings.Contains(file.Text(), ownFileMark) {
		return nil
	}
	return s.replace(file, "", chosen)
}

// ownFileSum follows the mark, so that an edit is noticed.
var ownFileSum = regexp.MustCompile(` \(checksum (\w+)\)`)

func (s ownFile) replace(file *configfile.File, content string, chosen choices) error {
	if s.wasEdited(file.Text()) {
		return errors.New("it has been edited since `earshot setup` wrote it, and was left as it is. Move your changes into a file of your own, and delete this one")
	}
	if file.Text() != "" && !ownFileSum.MatchString(file.Text()) {
		chosen.record.made(filepath.Dir(absolute(file.Name()))) // most likely, by a version that kept no record
	}
	file.Replace(strings.Replace(content, ownFileMark, ownFileMark+" (checksum "+sumOf(content)+")", 1))
	return nil
}

func (s ownFile) wasEdited(text string) bool {
	if match := ownFileSum.FindStringSubmatch(text); match != nil {
		return sumOf(strings.Replace(text, match[0], "", 1)) != match[1]
	}
	return text != "" && s.unchanging != "" && sumOf(text) != sumOf(s.unchanging)
}

// sumOf passes over white space, which git and editors change, and over a plugin's entry, which is the user's to add to.
func sumOf(text string) string {
	var words []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if !strings.HasPrefix(line, pluginEntryLine) {
			words = append(words, strings.Fields(line)...)
		}
	}
	return shortID(strings.Join(words, ""))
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
