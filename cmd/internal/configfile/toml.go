package configfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"earshot/internal/lazy"
)

// tomlFormat edits TOML by whole lines. A new table goes to the end, after a
// blank line, which is removed with it. It does not edit inside an inline table.
type tomlFormat struct{}

func (tomlFormat) decode(text string) (any, error) {
	var tree table
	err := toml.Unmarshal([]byte(text), &tree)
	return tree, err
}

func (tomlFormat) set(text string, path Path, value any) ([]string, error) {
	statements, err := parseTOML(text)
	if err != nil {
		return nil, err
	}
	if old, found := assignmentOf(statements, path); found {
		return old.withValue(text, value), nil
	}
	text = cutTOML(text, statements, path)
	statements, err = parseTOML(text)
	if err != nil {
		return nil, err
	}
	parent := path[:len(path)-1]
	fields, isTable := treeOf(value).(table)
	if isTable {
		return []string{appendTOMLTable(text, path, fields)}, nil
	}
	// The value goes after the last line of its table.
	for _, s := range slices.Backward(statements) {
		if s.path.startsWith(parent) && parent.startsWith(s.table) {
			return []string{insert(text, s.end, tomlAssignment(path[len(s.table):], value))}, nil
		}
	}
	if len(parent) == 0 {
		return []string{insert(text, 0, tomlAssignment(path, value))}, nil
	}
	return []string{appendTOMLTable(text, parent, table{path[len(parent)]: value})}, nil
}

func appendTOMLTable(text string, path Path, fields table) string {
	lines := "[" + tomlKey(path) + "]\n"
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		lines += tomlAssignment(Path{key}, fields[key])
	}
	return appendTOML(text, lines)
}

func appendTOML(text, lines string) string {
	if text != "" {
		lines = "\n" + lines
	}
	return insert(text, len(text), lines)
}

func (tomlFormat) remove(text string, path Path) ([]string, error) {
	statements, err := parseTOML(text)
	return []string{cutTOML(text, statements, path)}, err
}

// cutTOML takes out the statements at a path and below it.
func cutTOML(text string, statements []statement, path Path) string {
	for _, s := range slices.Backward(statements) {
		if !s.path.startsWith(path) {
			continue
		}
		start := s.start
		if s.isHeader() && start > 0 {
			if above := lineStart(text, start-1); isBlank(text[above:start]) {
				start = above
			}
		}
		text = cut(text, start, s.end)
	}
	return text
}

// A statement is a table's header or an assignment, with the whole lines that it takes.
type statement struct {
	table      Path // the one that it opens or stands in
	path       Path
	start, end int
	from, to   int // of an assignment itself, without its comment
}

// withValue changes an assignment where it stands. A string in double quotes stays one.
func (s statement) withValue(text string, value any) []string {
	key := tomlKey(s.path[len(s.table):]) + " = "
	usual := splice(text, s.from, s.to, key+InlineTOML(value))
	if _, isString := value.(string); isString && text[s.to-1] == '"' {
		return []string{splice(text, s.from, s.to, key+EncodeJSON(value, "", "")), usual}
	}
	return []string{usual}
}

func assignmentOf(statements []statement, path Path) (statement, bool) {
	i := slices.IndexFunc(statements, func(s statement) bool { return !s.isHeader() && slices.Equal(s.path, path) })
	if i < 0 {
		return statement{}, false
	}
	return statements[i], true
}

func (s statement) isHeader() bool { return len(s.path) == len(s.table) }

func parseTOML(text string) ([]statement, error) {
	var statements []statement
	var current Path
	lengths := listLengths{}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		var key Path
		span := node.Raw
		for parts := node.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if node.Kind != unstable.KeyValue {
				span = parts.Node().Raw // a header has no range of its own
			}
		}
		if node.Kind == unstable.KeyValue {
			key = slices.Concat(current, key)
		} else {
			key = lengths.resolve(key, node.Kind == unstable.ArrayTable)
			current = key
		}
		statements = append(statements, statement{
			table: current,
			path:  key,
			start: lineStart(text, int(span.Offset)),
			end:   nextLine(text, int(span.Offset+span.Length)),
			from:  int(span.Offset),
			to:    int(span.Offset + span.Length),
		})
	}
	return statements, parser.Error()
}

var bareTOMLKey = lazy.Regexp(`^[\w-]+$`)

func tomlKey(path Path) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareTOMLKey().MatchString(part) {
			parts[i] = InlineTOML(part)
		}
	}
	return strings.Join(parts, ".")
}

func tomlAssignment(key Path, value any) string {
	return fmt.Sprintf("%s = %s\n", tomlKey(key), InlineTOML(value))
}

// InlineTOML writes a value on one line of TOML, going by its json tags.
func InlineTOML(value any) string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(table{"key": withScalars(treeOf(value), asInteger)}) // only a nil fails
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "key = "))
}

// asInteger turns a whole number into an integer, which JSON does not tell from a float and TOML does.
func asInteger(scalar any) any {
	if number, isNumber := scalar.(float64); isNumber && float64(int64(number)) == number {
		return int64(number)
	}
	return scalar
}
