package setup

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/internal/lazy"
)

// A Step is one thing that setup keeps in one file. Its Add and Remove edit the
// file in memory, and leave it as it is when there is nothing to do. The common kinds
// are [ServerEntry], [Approvals], [ListItem], [HookList], [OptIn] and [OwnFile].
//
// No step uses a CLI's own `mcp add`. Those rewrite the whole file and drop its
// owner and hard links, and one writes in the values of other servers' $VARIABLES.
type Step interface {
	Change() Change
	Add(file *configfile.File, chosen Choices) error
	Remove(file *configfile.File, chosen Choices) error
}

// ListItem keeps an item that can only be earshot's in a list of one of the user's files.
type ListItem struct {
	What string
	File string
	List configfile.Path
	Item string
}

func (s ListItem) Change() Change { return Change{What: s.What, File: s.File} }

func (s ListItem) Add(file *configfile.File, _ Choices) error { return file.AddItem(s.List, s.Item) }

func (s ListItem) Remove(file *configfile.File, _ Choices) error {
	return file.RemoveItem(s.List, s.Item)
}

// OwnFileMark is in every file that an OwnFile has written.
const OwnFileMark = "Written by `earshot setup`"

// OwnFile keeps a file that is earshot's alone. It leaves one that the user wrote under the same name, or has edited.
type OwnFile struct {
	What    string
	File    string
	Content func(chosen Choices) string
	// HooksSign is in the content only with the hooks.
	HooksSign string
	// Unchanging is the content that the versions without a checksum wrote, if there is just one.
	Unchanging string
}

func (s OwnFile) Change() Change { return Change{What: s.What, File: s.File} }

func (s OwnFile) Add(file *configfile.File, chosen Choices) error {
	if file.Text() != "" && !strings.Contains(file.Text(), OwnFileMark) {
		return errors.New("`earshot setup` did not write this file, and has left it as it is. Rename it and run `earshot setup` again")
	}
	return s.replace(file, s.Content(chosen), chosen)
}

func (s OwnFile) Remove(file *configfile.File, chosen Choices) error {
	if !strings.Contains(file.Text(), OwnFileMark) {
		return nil
	}
	return s.replace(file, "", chosen)
}

// ownFileSum follows the mark, so that an edit is noticed.
var ownFileSum = lazy.Regexp(` \(checksum (\w+)\)`)

func (s OwnFile) replace(file *configfile.File, content string, chosen Choices) error {
	if s.wasEdited(file.Text()) {
		return errors.New("it has been edited since `earshot setup` wrote it, and was left as it is. Move your changes into a file of your own, and delete this one")
	}
	if file.Text() != "" && !ownFileSum().MatchString(file.Text()) {
		chosen.Record.made(filepath.Dir(absolute(file.Name()))) // most likely, by a version that kept no record
	}
	file.Replace(strings.Replace(content, OwnFileMark, OwnFileMark+" (checksum "+sumOf(content)+")", 1))
	return nil
}

func (s OwnFile) wasEdited(text string) bool {
	if match := ownFileSum().FindStringSubmatch(text); match != nil {
		return sumOf(strings.Replace(text, match[0], "", 1)) != match[1]
	}
	return text != "" && s.Unchanging != "" && sumOf(text) != sumOf(s.Unchanging)
}

// PluginEntryLine starts the line of a plugin that has its server's entry.
const PluginEntryLine = "const server = "

// sumOf passes over white space, which git and editors change, and over a plugin's entry, which is the user's to add to.
func sumOf(text string) string {
	var words []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		if !strings.HasPrefix(line, PluginEntryLine) {
			words = append(words, strings.Fields(line)...)
		}
	}
	return cli.ShortID(strings.Join(words, ""))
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
