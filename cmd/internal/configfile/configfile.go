// Package configfile edits other programs' settings files, in JSON (with
// comments), YAML or TOML, and leaves every byte alone that an edit is not about.
//
// [Load] a file, call [File.Set] or [File.Remove], and [File.Save] it. Removing
// what was set gives the original bytes back, also in a later run. Nothing is
// remembered outside the file, so each format's editor says how the layout of
// what it adds tells it what to take away again.
//
// An editor only proposes a text. It is accepted if it decodes to the old
// settings plus the one change, so a file that an editor misreads is refused,
// never damaged.
package configfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Path is the keys that lead to a value, from the top of a file. In JSON and TOML it may lead through lists.
type Path []string

// Child returns the path of a key below p.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// Item returns the path of an item in the list at p.
func (p Path) Item(index int) Path { return p.Child(strconv.Itoa(index)) }

func (p Path) String() string { return strings.Join(p, ".") }

func (p Path) startsWith(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// A format edits the text of one kind of file. The text has no byte order mark,
// and is empty or ends with a newline.
type format interface {
	decode(text string) (any, error)
	// set returns the ways in which the value could be put at the path, the best first.
	set(text string, path Path, value any) ([]string, error)
	// remove is set for taking out a value that exists, with the parents that set made for it.
	remove(text string, path Path) ([]string, error)
	// addItem is set for one more item in a list, which may be missing. The item goes first or last.
	addItem(text string, path Path, item any) ([]string, error)
	// removeItem returns the ways in which one of a list's items could be taken out.
	removeItem(text string, path Path, items []any, index int) ([]string, error)
}

func formatOf(name string) format {
	switch filepath.Ext(name) {
	case ".toml":
		return tomlFormat{}
	case ".yaml", ".yml":
		return yamlFormat{}
	}
	return jsonFormat{}
}

const byteOrderMark = "\uFEFF"

// A File is a settings file in memory. Its name's extension gives its format, which is JSON by default.
type File struct {
	name     string
	original string
	exists   bool

	bom  string
	text string // as a format takes it
	// addedNewline is the line ending that text has and the file lacks. An empty
	// file counts as lacking one, which tells it from a file that Save created.
	addedNewline string
}

// Load reads a file, which may be missing. It is not parsed until it is used.
func Load(name string) (*File, error) {
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return New(name), nil
	}
	if err != nil {
		return nil, err
	}
	return FromText(name, string(content)), nil
}

// Peek is Load for a caller that only looks, and leaves it to the file's own program to report one that cannot be read. That is empty.
func Peek(name string) *File {
	content, _ := os.ReadFile(name)
	return FromText(name, string(content))
}

// New is Load for a file that does not exist.
func New(name string) *File { return &File{name: name} }

// FromText is Load for a content that is already at hand.
func FromText(name, content string) *File {
	f := &File{name: name, original: content, exists: true}
	f.text = strings.TrimPrefix(content, byteOrderMark)
	f.bom = content[:len(content)-len(f.text)]
	if !strings.HasSuffix(f.text, "\n") {
		f.addedNewline = newlineOf(f.text)
		if f.text != "" {
			f.text += f.addedNewline
		}
	}
	return f
}

// Read is Load and Get in one.
func Read(name string, path Path, into any) (found bool, err error) {
	f, err := Load(name)
	if err != nil {
		return false, err
	}
	return f.Get(path, into)
}

// Name returns the file's path, as it was given.
func (f *File) Name() string { return f.name }

// Text returns the content, with the edits so far.
func (f *File) Text() string { return f.bom + strings.TrimSuffix(f.text, f.addedNewline) }

// Changed reports whether the edits so far make a difference.
func (f *File) Changed() bool { return f.Text() != f.original }

// Replace sets the whole content, which need be of no format. Save deletes a file whose content is set to "".
func (f *File) Replace(content string) {
	f.bom = ""
	f.text = content
	f.addedNewline = ""
}

// Rewrite sets the whole content to an edited [File.Text], on which further edits can build.
func (f *File) Rewrite(content string) {
	edited := FromText(f.name, content)
	f.bom = edited.bom
	f.text = edited.text
	f.addedNewline = edited.addedNewline
}

// Get decodes the value at a path. Whatever the format, it goes by the json tags of into.
func (f *File) Get(path Path, into any) (found bool, err error) {
	tree, err := f.decode(f.text)
	if err != nil {
		return false, err
	}
	value, found := lookup(tree, path)
	if !found {
		return false, nil
	}
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		return true, fmt.Errorf("%s has an unexpected value: %w", path, err)
	}
	return true, nil
}

// Set puts a value at a path, making any parents that are missing. The value is written as its JSON would be.
func (f *File) Set(path Path, value any) error {
	proposals, err := formatOf(f.name).set(f.text, path, value)
	if err != nil {
		return err
	}
	return f.accept(proposals, path, treeOf(value))
}

// Remove takes out the value at a path, if there is one.
func (f *File) Remove(path Path) error {
	found, err := f.Get(path, new(any))
	if err != nil || !found {
		return err
	}
	proposals, err := formatOf(f.name).remove(f.text, path)
	if err != nil {
		return err
	}
	return f.accept(proposals, path, nil)
}

// AddItem adds an item to the list at a path, unless the list has it.
func (f *File) AddItem(path Path, item any) error {
	var items []any
	if _, err := f.Get(path, &items); err != nil || indexOf(items, item) >= 0 {
		return err
	}
	proposals, err := formatOf(f.name).addItem(f.text, path, item)
	if err != nil {
		return err
	}
	added := []any{treeOf(item)}
	if f.accept(proposals, path, slices.Concat(items, added)) == nil {
		return nil
	}
	return f.accept(proposals, path, slices.Concat(added, items))
}

// RemoveItem undoes AddItem. To get the original text back, remove items in the reverse order.
func (f *File) RemoveItem(path Path, item any) error {
	var items []any
	if _, err := f.Get(path, &items); err != nil {
		return err
	}
	return f.RemoveAt(path, indexOf(items, item))
}

// RemoveAt takes the item with an index out of the list at a path, if there is one.
func (f *File) RemoveAt(path Path, index int) error {
	var items []any
	if _, err := f.Get(path, &items); err != nil || index < 0 || index >= len(items) {
		return err
	}
	proposals, err := formatOf(f.name).removeItem(f.text, path, items, index)
	if err != nil {
		return err
	}
	return f.accept(proposals, path, slices.Delete(items, index, index+1))
}

// accept takes the first proposal that has the wanted value at the path, and means the same as before elsewhere.
func (f *File) accept(proposals []string, path Path, wanted any) error {
	before, err := f.decode(f.text)
	if err != nil {
		return err
	}
	for _, proposal := range proposals {
		after, err := f.decode(proposal)
		if err != nil {
			continue
		}
		got, _ := lookup(after, path)
		isWanted := equal(treeOf(got), wanted) || isEmpty(got) && isEmpty(wanted)
		if isWanted && equal(without(before, path), without(after, path)) {
			f.text = proposal
			return nil
		}
	}
	return errUnsafe(path)
}

// decode reads a text as it would be saved, since a final newline can be part of a YAML string.
func (f *File) decode(text string) (any, error) {
	return formatOf(f.name).decode(strings.TrimSuffix(text, f.addedNewline))
}

func errUnsafe(path Path) error {
	return fmt.Errorf("the way it is written, %s cannot be edited without changing other settings", path)
}
