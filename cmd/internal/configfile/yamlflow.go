package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Flow style is YAML in brackets, as in {a: [1, 2]}. Its elements end at a comma or a bracket, not with a line.

func addYAMLToFlow(text string, mapping *yaml.Node, key string, below Path, value any) string {
	added := EncodeJSON(key, "", "") + ": "
	for _, parent := range below {
		added += "{ " + EncodeJSON(parent, "", "") + ": "
	}
	added += EncodeJSON(value, "", "") + strings.Repeat(" }", len(below))
	if len(mapping.Content) > 0 {
		added += ", "
	}
	start := yamlOffset(text, mapping) // of its anchor, if it has one
	return insert(text, start+strings.IndexByte(text[start:], '{')+1, added)
}

// cutFlowElement takes the comma after it too.
func cutFlowElement(text string, start, end int) string {
	if rest, hasComma := strings.CutPrefix(strings.TrimLeft(text[end:], whitespace), ","); hasComma {
		return text[:start] + strings.TrimPrefix(rest, " ")
	}
	return cut(text, start, end)
}

func (p pair) flowEnd(text string) int {
	return flowEnd(text, p.start, yamlOffset(text, p.value), "{}")
}

// flowEnd returns the end of the element that begins at start, between the given brackets. The parser gives
// no ends, so this is the first comma or closing bracket, from an offset on, before which the element is complete.
func flowEnd(text string, start, from int, brackets string) int {
	for end := from; end < len(text); end++ {
		if text[end] != ',' && text[end] != brackets[1] {
			continue
		}
		element := text[start:end]
		if yaml.Unmarshal([]byte(brackets[:1]+element+brackets[1:]), new(yaml.Node)) != nil {
			continue
		}
		if text[end] == brackets[1] {
			element = withoutLastComments(element, brackets)
		}
		return start + len(strings.TrimRight(element, whitespace))
	}
	return len(text)
}

// withoutLastComments cuts a flow element at the first # from which on nothing adds to its value.
func withoutLastComments(element, brackets string) string {
	valueOf := func(part string) any {
		value, _ := yamlFormat{}.decode(brackets[:1] + part + brackets[1:]) // nil for a part that is incomplete
		return value
	}
	whole := valueOf(element)
	for i, char := range element {
		if char == '#' && whole != nil && equal(valueOf(element[:i]), whole) {
			return element[:i]
		}
	}
	return element
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }
