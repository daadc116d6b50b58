package configfile

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A TOML list is written in brackets on the right of an assignment, or as one [[table]] for each item.
//
// In a list that is there, an item goes right after the opening bracket, with a comma.
// So an only item without a comma says that the list was made for it, and goes with it.

// listLengths counts the [[tables]] of each list so far.
type listLengths map[string]int

// resolve returns a header's path with the index of each list's last item. A [[header]] opens a new one.
func (lengths listLengths) resolve(header Path, opensItem bool) Path {
	var path Path
	for i, key := range header {
		path = path.Child(key)
		list := tomlKey(path)
		if opensItem && i == len(header)-1 {
			lengths[list]++
		}
		if lengths[list] > 0 {
			path = path.Item(lengths[list] - 1)
		}
	}
	return path
}

func (f tomlFormat) addItem(text string, path Path, item any) ([]string, error) {
	statements, err := parseTOML(text)
	if err != nil {
		return nil, err
	}
	if list, found := assignmentOf(statements, path); found {
		bracket := list.from + strings.IndexByte(text[list.from:list.to], '[')
		return []string{insert(text, bracket+1, InlineTOML(item)+", ")}, nil
	}
	if fields, isTable := treeOf(item).(table); isTable {
		return []string{appendTOML(text, tomlItem(path, fields))}, nil
	}
	return f.set(text, path, []any{item})
}

// tomlItem writes a [[table]], and the lists of tables in it likewise, so that a person can add to those.
func tomlItem(path Path, fields table) string {
	lines := "[[" + tomlKey(path) + "]]\n"
	var nested string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		items, _ := fields[key].([]any)
		if len(items) == 0 || slices.ContainsFunc(items, isNoTable) {
			lines += tomlAssignment(Path{key}, fields[key])
			continue
		}
		for _, item := range items {
			nested += tomlItem(path.Child(key), item.(table))
		}
	}
	return lines + nested
}

func isNoTable(tree any) bool {
	_, isTable := tree.(table)
	return !isTable
}

func (f tomlFormat) removeItem(text string, path Path, items []any, index int) ([]string, error) {
	statements, err := parseTOML(text)
	if err != nil {
		return nil, err
	}
	list, isInBrackets := assignmentOf(statements, path)
	if !isInBrackets {
		return f.remove(text, path.Item(index))
	}

	var proposals []string
	item := `(` + regexp.QuoteMeta(InlineTOML(items[index])) + `|` + regexp.QuoteMeta(EncodeJSON(items[index], "", "")) + `)`
	for _, layout := range []string{item + `, `, `, ` + item, `(?m)^[ \t]*` + item + `,?[ \t]*\r?\n`} {
		for _, match := range regexp.MustCompile(layout).FindAllStringIndex(text[list.from:list.to], -1) {
			proposals = append(proposals, cut(text, list.from+match[0], list.from+match[1]))
		}
	}
	if len(items) == 1 {
		return append(proposals, cutTOML(text, statements, withHeaderIfAlone(statements, list))), nil
	}
	anew, err := f.set(text, path, slices.Delete(slices.Clone(items), index, index+1))
	return append(proposals, anew...), err
}

// withHeaderIfAlone returns an assignment's path, or its table's if that holds nothing else.
func withHeaderIfAlone(statements []statement, assignment statement) Path {
	isOther := func(s statement) bool {
		return s.path.startsWith(assignment.table) && len(s.path) > len(assignment.table) && s.start != assignment.start
	}
	if len(assignment.table) == 0 || slices.ContainsFunc(statements, isOther) {
		return assignment.path
	}
	return assignment.table
}
