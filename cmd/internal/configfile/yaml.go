package configfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"earshot/internal/lazy"
)

// yamlFormat edits YAML at the positions that the parser gives its keys.
//
// A block mapping goes with its last key. If it took the place of a null, a
// comment on the added key keeps the original. A flow mapping that it makes has
// a space after its brace, and one of the user's is written into without. It
// does not edit through an alias, whose other users would change too.
type yamlFormat struct{}

// restoreComment is followed by the quoted start of the line that had the null.
const restoreComment = " # removing this restores "

func (yamlFormat) decode(text string) (any, error) {
	var tree any
	err := yaml.Unmarshal([]byte(text), &tree)
	return withStringKeys(tree), err
}

// withStringKeys makes tables of the mappings that have other keys, such as numbers.
func withStringKeys(tree any) any {
	switch tree := tree.(type) {
	case map[any]any:
		converted := table{}
		for key, value := range tree {
			converted[fmt.Sprint(key)] = withStringKeys(value)
		}
		return converted
	case table:
		for key, value := range tree {
			tree[key] = withStringKeys(value)
		}
	}
	return tree
}

func (yamlFormat) set(text string, path Path, value any) ([]string, error) {
	root, chain, err := followYAML(text, path)
	if err != nil {
		return nil, err
	}
	if len(chain) == len(path) {
		return []string{chain[len(chain)-1].replace(text, value)}, nil
	}
	key := path[len(chain)]
	below := path[len(chain)+1:]
	if len(chain) == 0 && !isFlow(root) {
		return addYAMLAtTop(text, root, key, nest(below, value)), nil
	}
	if len(chain) == 0 {
		return []string{addYAMLToFlow(text, root, key, below, value)}, nil
	}

	parent := chain[len(chain)-1]
	switch {
	case parent.value.Kind == yaml.MappingNode && isFlow(parent.value):
		return []string{addYAMLToFlow(text, parent.value, key, below, value)}, nil
	case parent.value.Kind == yaml.MappingNode:
		// It goes first, so that no comment or long string at the mapping's end is disturbed.
		lines := yamlBlock(key, nest(below, value), indentAt(text, yamlOffset(text, parent.value.Content[0])))
		return []string{insert(text, nextLine(text, parent.start), lines)}, nil
	case parent.value.Kind == yaml.ScalarNode && parent.value.Tag == "!!null":
		return []string{parent.fillNull(text, table{key: nest(below, value)})}, nil
	}
	return nil, errUnsafe(path)
}

// addYAMLAtTop prefers the end of the file. That may be another document's, or inside a long string.
func addYAMLAtTop(text string, root *yaml.Node, key string, value any) []string {
	if len(root.Content) == 0 {
		return []string{insert(text, len(text), yamlBlock(key, value, ""))}
	}
	first := yamlOffset(text, root.Content[0])
	lines := yamlBlock(key, value, indentAt(text, first))
	return []string{insert(text, len(text), lines), insert(text, lineStart(text, first), lines)}
}

func (yamlFormat) remove(text string, path Path) ([]string, error) {
	_, chain, err := followYAML(text, path)
	if err != nil {
		return nil, err
	}
	if len(chain) < len(path) {
		return nil, errUnsafe(path)
	}
	for len(chain) > 1 && chain[len(chain)-1].isAlone() {
		last, parent := chain[len(chain)-1], chain[len(chain)-2]
		if original, found := replacedNull(text, last.start); found {
			return []string{parent.restoreNull(last.remove(text), original)}, nil
		}
		if !parent.wasMadeFor(text, last) {
			break
		}
		chain = chain[:len(chain)-1]
	}
	return []string{chain[len(chain)-1].remove(text)}, nil
}

// A pair is a key of a mapping, with its value.
type pair struct {
	mapping, key, value *yaml.Node
	start               int // of the key in the text
}

// followYAML returns the root, and each pair along a path as far as they exist.
func followYAML(text string, path Path) (root *yaml.Node, chain []pair, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, nil, err
	}
	if len(document.Content) == 0 {
		return &document, nil, nil
	}
	root = document.Content[0]
	mapping := root
	for _, key := range path {
		index := yamlKeyIndex(mapping, key)
		if index < 0 {
			break
		}
		found := pair{mapping: mapping, key: mapping.Content[index], value: mapping.Content[index+1]}
		found.start = yamlOffset(text, found.key)
		chain = append(chain, found)
		mapping = found.value
	}
	return root, chain, nil
}

func yamlKeyIndex(mapping *yaml.Node, key string) int {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func (p pair) isAlone() bool { return len(p.mapping.Content) == 2 }

// wasMadeFor reports whether p has no purpose but to hold its only child.
func (p pair) wasMadeFor(text string, child pair) bool {
	if isFlow(p.value) {
		return strings.HasSuffix(text[:child.start], "{ ")
	}
	hasComment := strings.Contains(text[p.start:nextLine(text, p.start)], "#")
	return p.value.Anchor == "" && !hasComment
}

func (p pair) replace(text string, value any) string {
	if isFlow(p.mapping) {
		return splice(text, yamlOffset(text, p.value), p.flowEnd(text), EncodeJSON(value, "", ""))
	}
	return splice(text, lineStart(text, p.start), p.blockEnd(text), yamlBlock(p.key.Value, value, indentAt(text, p.start)))
}

func (p pair) remove(text string) string {
	if isFlow(p.mapping) {
		return cutFlowElement(text, p.start, p.flowEnd(text))
	}
	return cutLines(text, lineStart(text, p.start), p.blockEnd(text))
}

// cutLines leaves the comments between the lines, which may be about something else.
func cutLines(text string, start, end int) string {
	var comments string
	for line := range strings.Lines(text[start:end]) {
		if isYAMLComment(line) {
			comments += line
		}
	}
	return text[:start] + comments + text[end:]
}

// blockEnd returns the end of the last line of a block mapping's pair.
func (p pair) blockEnd(text string) int {
	// The items of a list may stand right under their key.
	return blockEnd(text, p.start, func(content string) bool { return strings.HasPrefix(content, "- ") })
}

// blockEnd returns the end of the lines that are indented below the one at start, or that stand beside it and go on with it.
func blockEnd(text string, start int, goesOn func(content string) bool) int {
	depth := len(indentAt(text, start))
	end := nextLine(text, start)
	position := end
	for line := range strings.Lines(text[end:]) {
		position += len(line)
		if isBlank(line) || isYAMLComment(line) {
			continue
		}
		indent := len(indentAt(line, 0))
		if indent < depth || indent == depth && !goesOn(line[indent:]) {
			break
		}
		end = position
	}
	return end
}

// yamlKeyAndNull matches from a key to its colon, and then the null if that is spelled out.
var yamlKeyAndNull = lazy.Regexp(`^([^:]*:?)([ \t]+(?:null|Null|NULL|~))?`)

// fillNull puts a block mapping or a block list in the place of p's null value.
func (p pair) fillNull(text string, value any) string {
	match := yamlKeyAndNull().FindStringSubmatch(text[p.start:])
	first, rest, _ := strings.Cut(yamlLines(value, indentAt(text, p.start)+"  "), "\n")
	text = insert(text, nextLine(text, p.start), first+restoreComment+strconv.Quote(match[0])+"\n"+rest)
	return splice(text, p.start, p.start+len(match[0]), match[1])
}

// replacedNull reads the comment that fillNull left on the line at start.
func replacedNull(text string, start int) (original string, found bool) {
	_, quoted, _ := strings.Cut(text[start:nextLine(text, start)], restoreComment)
	original, err := strconv.Unquote(strings.TrimSpace(quoted))
	return original, err == nil
}

func (p pair) restoreNull(text, original string) string {
	keyAndColon := yamlKeyAndNull().FindStringSubmatch(text[p.start:])[1]
	return splice(text, p.start, p.start+len(keyAndColon), original)
}

// yamlBlock writes a key and its value as lines of a block mapping.
func yamlBlock(key string, value any, indent string) string {
	return yamlLines(table{key: value}, indent)
}

func yamlLines(value any, indent string) string {
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	_ = encoder.Encode(withScalars(treeOf(value), onOneLine)) // every tree can be encoded
	_ = encoder.Close()
	var lines string
	for line := range strings.Lines(encoded.String()) {
		lines += indent + line
	}
	return lines
}

// onOneLine has line breaks written as escapes. In a block, a string's lines could pass for comments or blank lines.
func onOneLine(scalar any) any {
	if text, isText := scalar.(string); isText && yamlLineBreak().MatchString(text) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	return scalar
}

// yamlLineBreak matches all that the parser counts as one.
var yamlLineBreak = lazy.Regexp(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

// yamlOffset converts a node's line and column, which counts characters, to a position in the text.
func yamlOffset(text string, node *yaml.Node) int {
	offset := 0
	if breaks := yamlLineBreak().FindAllStringIndex(text, node.Line-1); len(breaks) > 0 {
		offset = breaks[len(breaks)-1][1]
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

func isYAMLComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") }
