package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// An item goes to the front of a YAML list, so that no comment or long string at
// the end is disturbed. As with mappings, a block list goes with its last item or
// gives back the null that it replaced, and a flow list that was made here has a space after its bracket.

func (yamlFormat) addItem(text string, path Path, item any) ([]string, error) {
	_, chain, err := followYAML(text, path)
	if err != nil {
		return nil, err
	}
	if len(chain) < len(path) {
		return makeYAMLList(text, path, item)
	}
	p := chain[len(chain)-1]
	switch {
	case p.value.Kind == yaml.SequenceNode && isFlow(p.value):
		added := EncodeJSON(item, "", "")
		if len(p.value.Content) > 0 {
			added += ", "
		}
		return []string{insert(text, p.afterBracket(text), added)}, nil
	case p.value.Kind == yaml.SequenceNode:
		indent := indentAt(text, yamlOffset(text, p.value.Content[0]))
		return []string{insert(text, nextLine(text, p.start), yamlLines([]any{item}, indent))}, nil
	case p.value.Kind == yaml.ScalarNode && p.value.Tag == "!!null":
		return []string{p.fillNull(text, []any{item})}, nil
	}
	return nil, errUnsafe(path)
}

func makeYAMLList(text string, path Path, item any) ([]string, error) {
	proposals, err := yamlFormat{}.set(text, path, []any{item})
	for i, proposal := range proposals {
		_, chain, _ := followYAML(proposal, path) // File.accept refuses one that does not parse
		if len(chain) == len(path) && isFlow(chain[len(chain)-1].value) {
			proposals[i] = insert(proposal, chain[len(chain)-1].afterBracket(proposal), " ")
		}
	}
	return proposals, err
}

// afterBracket returns where the inside of p's flow list starts.
func (p pair) afterBracket(text string) int {
	start := yamlOffset(text, p.value) // of its anchor, if it has one
	return start + strings.IndexByte(text[start:], '[') + 1
}

func (f yamlFormat) removeItem(text string, path Path, _ []any, index int) ([]string, error) {
	_, chain, err := followYAML(text, path)
	if err != nil {
		return nil, err
	}
	if len(chain) < len(path) || chain[len(chain)-1].value.Kind != yaml.SequenceNode {
		return nil, errUnsafe(path)
	}
	p := chain[len(chain)-1]
	start := yamlOffset(text, p.value.Content[index])
	isAlone := len(p.value.Content) == 1
	if isFlow(p.value) {
		if isAlone && strings.HasSuffix(text[:start], "[ ") {
			return f.remove(text, path)
		}
		return []string{cutFlowElement(text, start, flowEnd(text, start, start, "[]"))}, nil
	}
	rest := cutLines(text, lineStart(text, start), blockEnd(text, start, func(string) bool { return false }))
	if !isAlone {
		return []string{rest}, nil
	}
	if original, found := replacedNull(text, start); found {
		return []string{p.restoreNull(rest, original)}, nil
	}
	return f.remove(text, path)
}
