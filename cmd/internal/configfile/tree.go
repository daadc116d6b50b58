package configfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A tree is a decoded file or a part of one: a table, a list ([]any) or a scalar.

// A table is a JSON object, a YAML mapping or a TOML table.
type table = map[string]any

// treeOf returns the tree of a value's JSON.
func treeOf(value any) any {
	var tree any
	_ = json.Unmarshal([]byte(EncodeJSON(value, "", "")), &tree) // what fails to encode is nil
	return tree
}

// EncodeJSON is json.MarshalIndent without the escaping of & < and > for HTML.
func EncodeJSON(value any, prefix, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value) // File.accept refuses the empty result
	return strings.TrimSuffix(text.String(), "\n")
}

func lookup(tree any, path Path) (value any, found bool) {
	for _, key := range path {
		list, _ := tree.([]any)
		if index, isItem := indexIn(list, key); isItem {
			tree = list[index]
			continue
		}
		parent, _ := tree.(table)
		tree, found = parent[key]
		if !found {
			return nil, false
		}
	}
	return tree, true
}

// indexIn reads a key of a path as an index of a list.
func indexIn[Item any](list []Item, key string) (index int, found bool) {
	index, err := strconv.Atoi(key)
	return index, err == nil && index >= 0 && index < len(list)
}

// nest returns a tree that has only this value, at this path.
func nest(path Path, value any) any {
	for _, key := range slices.Backward(path) {
		value = table{key: value}
	}
	return value
}

// without returns a tree less the value at a path, and less the parents that this leaves empty.
func without(tree any, path Path) any {
	if len(path) == 0 {
		return nil
	}
	list, _ := tree.([]any)
	if index, isItem := indexIn(list, path[0]); isItem {
		rest := slices.Clone(list)
		rest[index] = without(list[index], path[1:])
		return rest
	}
	parent, isTable := tree.(table)
	if !isTable {
		return tree
	}
	rest := maps.Clone(parent)
	delete(rest, path[0])
	if child := without(parent[path[0]], path[1:]); child != nil {
		rest[path[0]] = child
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}

// equal compares by printing, because reflect.DeepEqual finds no NaN equal to itself.
func equal(a, b any) bool { return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b) }

func isEmpty(tree any) bool {
	list, isList := tree.([]any)
	return tree == nil || isList && len(list) == 0
}

func indexOf(list []any, item any) int {
	wanted := treeOf(item)
	return slices.IndexFunc(list, func(other any) bool { return equal(other, wanted) })
}

// withScalars replaces each scalar of a tree with what change makes of it.
func withScalars(tree any, change func(any) any) any {
	switch tree := tree.(type) {
	case table:
		for key, value := range tree {
			tree[key] = withScalars(value, change)
		}
	case []any:
		for i, item := range tree {
			tree[i] = withScalars(item, change)
		}
	default:
		return change(tree)
	}
	return tree
}
