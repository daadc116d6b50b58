package state

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"earshot/internal/typo"
)

// A Mistake is something in the settings file that is left out.
type Mistake struct {
	// Line is 0 if it is about the whole file.
	Line int `json:"line,omitempty"`
	// Problem names the remedy too.
	Problem string `json:"problem"`
}

func (m Mistake) String() string {
	if m.Line == 0 {
		return SettingsFile() + " is left out: " + m.Problem
	}
	return fmt.Sprintf("line %d of %s is left out: %s", m.Line, SettingsFile(), m.Problem)
}

// A line is an assignment in the file.
type line struct {
	number int
	text   string // the whole of it, without its ending
	value  string // clean
}

// ReadSettings reads the file, which may be missing. It cannot fail: see Settings.Mistakes.
func ReadSettings() Settings {
	content, err := os.ReadFile(SettingsFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return Settings{Mistakes: []Mistake{{Problem: fmt.Sprintf("it cannot be read (%v): make it a file that you may read", errors.Unwrap(err))}}}
	}
	if len(content) > 0 && isInEarshotsFolder(SettingsFile()) {
		return Settings{Mistakes: []Mistake{{Problem: exposed}}}
	}
	return parseSettings(string(content))
}

const exposed = "whoever may write to earshot's folder could change it: move it out of there, or set EARSHOT_DIR to a folder of its own"

const byteOrderMark = "\uFEFF"

// parseSettings takes each line by itself, so that one slip, such as an unclosed quote, does not turn alerts off.
func parseSettings(text string) Settings {
	if strings.Contains(text, "\x00") {
		return Settings{Mistakes: []Mistake{{Problem: "it is not UTF-8 text: save it as that"}}}
	}
	reader := settingsReader{Settings: Settings{lines: map[*Key]line{}}}
	number := 0
	for source := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
		number++
		if len(reader.Mistakes) >= maxMistakes {
			reader.note(number, "so is the rest, after so many mistakes")
			break
		}
		reader.read(line{number: number, text: strings.TrimRight(source, "\r\n")})
	}
	return reader.Settings
}

// maxMistakes bounds the work, and the warnings, for a file that is something else.
const maxMistakes = 20

type settingsReader struct {
	Settings
	table string // the last header's
}

// syntaxAdvice names a curly quote or a no-break space itself, since the parser would show only its first byte.
func syntaxAdvice(message, rest string) string {
	if first, size := utf8.DecodeRuneInString(rest); size > 1 {
		return fmt.Sprintf(`: %#U can only stand between "straight quotes"`, first)
	}
	return " on one line (" + message + `): write key = "value", and a Windows path in 'single quotes'`
}

func (r *settingsReader) read(l line) {
	var parser unstable.Parser
	parser.Reset([]byte(l.text))
	var parts []string
	var value unstable.Node // a copy, since the parser reuses its nodes. A header has none.

	// The second call finds what is wrong with the rest of the line.
	for parser.NextExpression() {
		node := parser.Expression()
		for part := node.Key(); part.Next(); {
			parts = append(parts, string(part.Node().Data))
		}
		if node.Kind == unstable.KeyValue {
			value = *node.Value()
		}
	}
	written := strings.Join(parts, ".")
	key := keyCalled(written)
	switch syntax, isWrong := errors.AsType[*unstable.ParserError](parser.Error()); {
	case isWrong:
		r.note(l.number, "it is not TOML%s", syntaxAdvice(syntax.Message, l.text[parser.Range(syntax.Highlight).Offset:]))
	case parts == nil: // a blank line or a comment
	case value.Kind == unstable.Invalid:
		r.table = written
	case r.table != "":
		r.note(l.number, "the file has no sections: delete the line [%.40s]", r.table)
	case key == nil:
		r.note(l.number, "%.40q is no setting: %s", written, whatWasMeant(written))
	case r.lines[key].number > 0:
		r.note(l.number, "line %d has set %s already: keep one of the two", r.lines[key].number, key.Name)
	default:
		r.takeValue(key, l, &value)
	}
}

func (r *settingsReader) note(number int, format string, args ...any) {
	r.Mistakes = append(r.Mistakes, Mistake{Line: number, Problem: fmt.Sprintf(format, args...)})
}

func (r *settingsReader) takeValue(key *Key, assignment line, node *unstable.Node) {
	text := string(node.Data)
	if node.Kind == unstable.Integer {
		text = strings.ReplaceAll(text, "_", "")
	}
	isText := node.Kind == unstable.String
	isPlain := node.Kind == unstable.Integer || node.Kind == unstable.Bool
	if isText && strings.TrimSpace(text) == "" {
		assignment.value = key.Default
		r.lines[key] = assignment
		return
	}
	value, valid := key.Clean(text)
	if !valid || !isText && (!isPlain || key.isPath != nil) {
		r.note(assignment.number, "that is no value for %s: %s", key.Name, cmp.Or(key.advice(), "give a text in quotes"))
		return
	}
	assignment.value = value
	r.lines[key] = assignment
}

// plainKey also takes a variable's name, and dashes or spaces between the words.
func plainKey(written string) string {
	name := strings.NewReplacer("-", "_", " ", "_").Replace(strings.TrimSpace(written))
	return strings.ToLower(strings.TrimPrefix(strings.ToUpper(name), variablePrefix))
}

func keyCalled(written string) *Key {
	name := plainKey(written)
	if i := slices.IndexFunc(keys, func(key *Key) bool { return key.Name == name }); i >= 0 {
		return keys[i]
	}
	return nil
}

func whatWasMeant(written string) string {
	name := plainKey(written)
	if slices.Contains([]string{"dir", "name", "auto_name"}, name) {
		return "only the variable " + variablePrefix + strings.ToUpper(name) + " sets that"
	}
	var names []string
	for _, key := range keys {
		if typo.OneApart(name, key.Name) {
			return "write " + key.Name
		}
		if !strings.HasSuffix(key.Name, "_cmd") {
			names = append(names, key.Name)
		}
	}
	return "choose from " + strings.Join(names, ", ") + ", or a CLI's program as in codex_cmd"
}
