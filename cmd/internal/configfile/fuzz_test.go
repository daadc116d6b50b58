package configfile

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	otherTOML "github.com/BurntSushi/toml"
	otherYAML "github.com/goccy/go-yaml"
)

// A dialect is a format with a parser that judges its edits, as a CLI's does.
type dialect struct {
	name  string
	parse func(text string) (any, error)
}

// These parsers share no code with those that the editors use.
var (
	jsonDialect = dialect{name: "a.json", parse: parseJSONWithComments}
	tomlDialect = dialect{name: "a.toml", parse: func(text string) (any, error) {
		var tree table
		_, err := otherTOML.Decode(text, &tree)
		return tree, err
	}}
	usualYAMLDialect = dialect{name: "a.yaml", parse: func(text string) (tree any, err error) {
		err = otherYAML.Unmarshal([]byte(text), &tree)
		return tree, err
	}}
)

// anyYAMLDialect is needed because the other parser misreads odd YAML, such as a key after an empty list item.
var anyYAMLDialect = dialect{name: "a.yaml", parse: yamlFormat{}.decode}

var (
	stringOrComment       = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/`)
	stringOrTrailingComma = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|,\s*[}\]]`)
)

func parseJSONWithComments(text string) (tree any, err error) {
	text = stringOrComment.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '/' {
			return " "
		}
		return token
	})
	text = stringOrTrailingComma.ReplaceAllStringFunc(text, func(token string) string { return strings.TrimPrefix(token, ",") })
	if isBlank(text) {
		return nil, nil
	}
	err = json.Unmarshal([]byte(text), &tree)
	return tree, err
}

// read returns what the other parser finds. It returns false if that parser fails, or finds what JSON cannot hold.
func (d dialect) read(text string) (any, bool) {
	tree, err := d.parse(strings.TrimPrefix(text, byteOrderMark))
	_, unlikeJSON := json.Marshal(tree)
	return treeOf(tree), err == nil && unlikeJSON == nil
}

// An operation is an edit with its undoing.
type operation struct {
	path     Path
	do, undo func(*File) error
	// holds reports whether the value at the path is right, given the one before.
	holds func(before, after any) bool
}

func setting(value any) operation {
	return operation{
		path:  entryPath,
		do:    func(f *File) error { return f.Set(entryPath, value) },
		undo:  func(f *File) error { return f.Remove(entryPath) },
		holds: func(_, after any) bool { return equal(after, treeOf(value)) },
	}
}

func listing(path Path, item any) operation {
	return operation{
		path: path,
		do:   func(f *File) error { return f.AddItem(path, item) },
		undo: func(f *File) error { return f.RemoveItem(path, item) },
		holds: func(before, after any) bool {
			old, _ := before.([]any)
			list, _ := after.([]any)
			return equal(list, append([]any{treeOf(item)}, old...)) || equal(list, append(old, treeOf(item)))
		},
	}
}

// FuzzEdit adds an entry, and an item of a list, to any text in each format, and takes them out again.
func FuzzEdit(f *testing.F) {
	for seed := range uint64(12) {
		w := seededWriter(seed)
		for _, text := range []string{w.json(), w.yaml(), w.yamlWithList(), w.toml()} {
			f.Add(w.saved(text), w.pick(first.Command, second.Command, "off", "a: #b"), w.Uint64())
		}
	}
	for _, text := range []string{`{"a": 1 /* http://x */}`, "servers: { # none\n  }\nitems: [ # none\n  ]\n"} {
		f.Add(text, "a\n# b\n\n", uint64(0))
	}
	itemsPath := Path{"items"}
	f.Fuzz(func(t *testing.T, original, word string, seed uint64) {
		value := entry{Command: word, Args: []string{"mcp"}, Env: map[string]string{"DIR": word}}
		jsonDialect.check(t, original, setting(value))
		jsonDialect.check(t, original, listing(listPath, value))
		tomlDialect.check(t, original, setting(value))
		anyYAMLDialect.check(t, original, setting(value))
		anyYAMLDialect.check(t, original, listing(itemsPath, value))

		w := seededWriter(seed)
		usualYAMLDialect.check(t, w.saved(w.yaml()), setting(first))
		usualYAMLDialect.check(t, w.saved(w.yamlWithList()), listing(itemsPath, first))
	})
}

// unusualLines matches what makes YAML's parser count lines and columns differently from
// the editor. An edit of such a file is still checked, but its undoing may be refused or inexact.
var unusualLines = regexp.MustCompile(`\r[^\n]|[\x{85}\x{2028}\x{2029}\x{feff}]`)

func (d dialect) check(t *testing.T, original string, op operation) {
	file := FromText(d.name, original)
	own, _ := file.decode(file.text)
	err := op.do(file)
	if err != nil && file.Changed() {
		t.Fatalf("a refused edit changed\n%q to\n%q", original, file.Text())
	}
	if !file.Changed() {
		return
	}
	edited := file.Text()

	// Where the two parsers disagree about the original, neither can judge the edit.
	if before, ok := d.read(original); ok && equal(without(before, op.path), without(treeOf(own), op.path)) {
		after, ok := d.read(edited)
		was, _ := lookup(before, op.path)
		is, _ := lookup(after, op.path)
		if !ok || !op.holds(was, is) || !equal(without(before, op.path), without(after, op.path)) {
			_, err := d.parse(edited)
			t.Fatalf("%s reads\n%q as %v, and\n%q as %v (%v)", d.name, original, before, edited, after, err)
		}
	}

	_, replaced := lookup(own, entryPath)
	if replaced || d.name == "a.yaml" && unusualLines.MatchString(file.text) {
		return
	}
	file = FromText(d.name, edited)
	if err := op.undo(file); err != nil || file.Text() != original {
		t.Fatalf("%s was\n%q, then\n%q, and is now\n%q (%v)", d.name, original, edited, file.Text(), err)
	}
}
