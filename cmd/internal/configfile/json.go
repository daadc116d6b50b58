package configfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"earshot/internal/lazy"
)

// jsonFormat edits JSON, which may have comments and trailing commas.
//
// An object or array that it makes has a line break after its opening bracket.
// In an empty one of the user's, it writes right against that bracket. So when
// the last element is removed, the line break says whether the brackets go too.
type jsonFormat struct{}

func (jsonFormat) decode(text string) (any, error) {
	var tree any
	if json.Unmarshal([]byte(text), &tree) == nil {
		return tree, nil // most files are plain JSON, and a server reads some at every call
	}
	if hasNoJSON(text) {
		return nil, nil
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(standard, &tree)
	return tree, err
}

// hasNoJSON reports whether a text is only white space and comments.
func hasNoJSON(text string) bool {
	root, err := hujson.Parse([]byte(text + "\n{}"))
	return err == nil && root.StartOffset > len(text)
}

func (jsonFormat) set(text string, path Path, value any) ([]string, error) {
	if hasNoJSON(text) {
		return []string{insert(text, len(text), EncodeJSON(nest(path, value), "", "  ")+"\n")}, nil
	}
	chain, err := followJSON(text, path)
	if err != nil {
		return nil, err
	}
	last := chain[len(chain)-1]
	missing := path[len(chain)-1:]
	if len(missing) == 0 {
		encoded := EncodeJSON(value, indentAt(text, last.StartOffset), jsonIndentUnit(text))
		return []string{splice(text, last.StartOffset, last.EndOffset, encoded)}, nil
	}
	if last.Value.Kind() != '{' {
		return nil, fmt.Errorf("the place for %q is not a JSON object", missing[0])
	}
	label := EncodeJSON(missing[0], "", "") + ": "
	return []string{containerOf(last).add(text, label, nest(missing[1:], value))}, nil
}

func (jsonFormat) remove(text string, path Path) ([]string, error) {
	chain, err := followJSON(text, path)
	if err != nil {
		return nil, err
	}
	return []string{removeJSON(text, chain)}, nil
}

func (f jsonFormat) addItem(text string, path Path, item any) ([]string, error) {
	if hasNoJSON(text) {
		return f.set(text, path, []any{item})
	}
	chain, err := followJSON(text, path)
	if err != nil {
		return nil, err
	}
	if len(chain) <= len(path) {
		return f.set(text, path, []any{item})
	}
	list := chain[len(chain)-1]
	if list.Value.Kind() != '[' {
		return nil, fmt.Errorf("%s is not a JSON array", path)
	}
	return []string{containerOf(list).add(text, "", item)}, nil
}

func (f jsonFormat) removeItem(text string, path Path, _ []any, index int) ([]string, error) {
	return f.remove(text, path.Item(index))
}

// followJSON returns the root and then each value along a path, as far as they exist.
func followJSON(text string, path Path) ([]*hujson.Value, error) {
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	chain := []*hujson.Value{&root}
	for _, key := range path {
		child := jsonMember(chain[len(chain)-1], key)
		if child == nil {
			break
		}
		chain = append(chain, child)
	}
	return chain, nil
}

// jsonMember returns an array's item, or an object's last member with a key, which is the one that counts.
func jsonMember(parent *hujson.Value, key string) *hujson.Value {
	if array, isArray := parent.Value.(*hujson.Array); isArray {
		if index, found := indexIn(array.Elements, key); found {
			return &array.Elements[index]
		}
	}
	object, isObject := parent.Value.(*hujson.Object)
	if !isObject {
		return nil
	}
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == key {
			return &object.Members[i].Value
		}
	}
	return nil
}

// removeJSON removes the last value of a chain, and the containers that were made for it.
func removeJSON(text string, chain []*hujson.Value) string {
	for i := len(chain) - 1; i > 0; i-- {
		parent := containerOf(chain[i-1])
		if !parent.wasMadeForItsElement(text) {
			return parent.remove(text, chain[i])
		}
	}
	root := chain[0]
	end := root.EndOffset
	if next := nextLine(text, end); isBlank(text[end:next]) {
		end = next
	}
	return cut(text, root.StartOffset, end)
}

var firstIndentedKey = lazy.Regexp(`(?m)^([ \t]+)"`)

func jsonIndentUnit(text string) string {
	if match := firstIndentedKey().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return "  "
}

// A container is where an object or array, and what it holds, lie in the text.
type container struct {
	open, close int // its brackets
	elements    []element
}

// An element is a member of an object, or an item of an array.
type element struct {
	value *hujson.Value
	start int    // of its name, if it has one
	lead  string // the white space and comments before that
}

// comma returns where the comma after an element is, or would be.
func (e element) comma() int { return e.value.EndOffset + len(e.value.AfterExtra) }

func containerOf(value *hujson.Value) container {
	c := container{open: value.StartOffset, close: value.EndOffset - 1}
	switch composite := value.Value.(type) {
	case *hujson.Object:
		for i, member := range composite.Members {
			c.elements = append(c.elements, element{value: &composite.Members[i].Value, start: member.Name.StartOffset, lead: string(member.Name.BeforeExtra)})
		}
	case *hujson.Array:
		for i, item := range composite.Elements {
			c.elements = append(c.elements, element{value: &composite.Elements[i], start: item.StartOffset, lead: string(item.BeforeExtra)})
		}
	}
	return c
}

// add appends an element. The label is a member's name with its colon, or empty for an item.
func (c container) add(text, label string, value any) string {
	unit := jsonIndentUnit(text)
	outer := indentAt(text, c.open)
	// Comments at the end stay with what they follow.
	end := len(strings.TrimRight(text[:c.close], whitespace))
	if end == c.open+1 {
		return insert(text, end, label+EncodeJSON(value, outer, unit))
	}
	if len(c.elements) == 0 {
		return insert(text, end, "\n"+outer+unit+label+EncodeJSON(value, outer+unit, unit))
	}

	last := c.elements[len(c.elements)-1]
	added := " " + label + EncodeJSON(value, outer, unit)
	if strings.Contains(last.lead, "\n") || endsWithLineComment(text[last.value.EndOffset:end]) {
		indent := cmp.Or(indentAt(text, last.start), unit)
		added = "\n" + indent + label + EncodeJSON(value, indent, unit)
	}
	if text[last.comma()] == ',' {
		return insert(text, end, added+",")
	}
	return insert(insert(text, end, added), last.value.EndOffset, ",")
}

// remove takes out an element with one comma and the white space before it. Comments around it stay.
func (c container) remove(text string, value *hujson.Value) string {
	index := slices.IndexFunc(c.elements, func(e element) bool { return e.value == value })
	removed := c.elements[index]
	if text[removed.comma()] == ',' {
		text = cut(text, removed.comma(), removed.comma()+1)
		return removed.cutFrom(text)
	}
	text = removed.cutFrom(text)
	if index > 0 {
		comma := c.elements[index-1].comma()
		text = cut(text, comma, comma+1)
	}
	return text
}

func (e element) cutFrom(text string) string {
	end := e.value.EndOffset
	// What follows on this line must not slip into a comment on the line above.
	if endsWithLineComment(e.lead) && !isBlank(text[end:nextLine(text, end)]) {
		return cut(text, e.start, end)
	}
	return cut(text, len(strings.TrimRight(text[:e.start], whitespace)), end)
}

var jsonComment = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/`)

// endsWithLineComment reports whether the last comment between two tokens runs to the end of its line.
func endsWithLineComment(gap string) bool {
	comments := jsonComment().FindAllString(gap, -1)
	return len(comments) > 0 && strings.HasPrefix(comments[len(comments)-1], "//")
}

func (c container) wasMadeForItsElement(text string) bool {
	if len(c.elements) != 1 {
		return false
	}
	only := c.elements[0]
	return strings.Contains(only.lead, "\n") && isBlank(only.lead) && isBlank(text[only.value.EndOffset:c.close])
}
