package team

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"earshot/cmd/internal/refusal"
	"earshot/internal/typo"
	"earshot/mesh"
)

const (
	maxAgents = 64
	// maxMistakes bounds the work, and the message, for a file that is something else.
	maxMistakes = 20
	agentKeys   = "command role about groups folder worktree setup"
)

// An agent is one table of the file.
type agent struct {
	name, role, about, folder string
	command, groups, setup    []string
	worktree                  bool

	// at is where the file first names it, and keys where it sets each key.
	at   unstable.Range
	keys map[string]unstable.Range
}

// A word is one part of a dotted key.
type word struct {
	text string
	at   unstable.Range
}

// A reader walks the syntax itself, since a decoder would not say on which line a value is wrong.
type reader struct {
	parser   unstable.Parser
	path     string
	agents   []*agent
	mistakes []string
}

// parse returns the agents in the file's order, or all its mistakes.
func parse(path, text string) ([]*agent, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, refusal.Errorf("%s is not UTF-8 text: save it as that", path)
	}
	r := reader{path: path}
	r.parser.Reset([]byte(text))
	var table []word
	isSound := true // or the keys of this table would only repeat its mistake
	for r.parser.NextExpression() {
		node := r.parser.Expression()
		switch {
		case node.Kind != unstable.KeyValue:
			table = wordsOf(node)
			isSound = r.openTable(table, node.Kind)
		case isSound:
			r.assign(table, node)
		}
	}
	if syntax, found := errors.AsType[*unstable.ParserError](r.parser.Error()); found {
		at := r.parser.Range(syntax.Highlight)
		r.note(at, "this is not TOML%s", syntaxAdvice(syntax.Message, text[at.Offset:]))
	}
	if len(r.mistakes) == 0 {
		r.checkWhole()
	}
	if len(r.mistakes) > 0 {
		return nil, refusal.Errorf("%s", strings.Join(r.mistakes, "\n"))
	}
	return r.agents, nil
}

// syntaxAdvice gives the parser's message with a remedy. A cause that is hard to see, such as a curly quote or a
// no-break space, is named in its place, since the parser would show that character's first byte.
func syntaxAdvice(message, rest string) string {
	remedy := `write key = "text" or key = ["word", "word"]`
	switch first, size := utf8.DecodeRuneInString(rest); {
	case size > 1:
		return fmt.Sprintf(`: %#U can only stand between "straight quotes"`, first)
	case strings.Contains(message, "new lines"):
		remedy = `close the quotes on that line, or put a text of several lines between """ and """`
	case first == '\r':
		remedy = "save it with LF or CRLF line ends"
	case strings.Contains(message, "escape"):
		remedy = `put a text with \ in it between 'single quotes'`
	case strings.Contains(message, "expected newline"):
		remedy = `give each key a line of its own, and put a text with " in it between ''' and '''`
	case strings.Contains(message, "table name"):
		remedy = "write it as in [agents.front-end]"
	case strings.Contains(message, "start of value"):
		remedy = `put text between "quotes", and write true or false in lower case`
	}
	return " (" + message + "): " + remedy
}

func wordsOf(node *unstable.Node) (words []word) {
	for part := node.Key(); part.Next(); {
		words = append(words, word{text: string(part.Node().Data), at: part.Node().Raw})
	}
	return words
}

func (r *reader) line(at unstable.Range) int {
	return 1 + bytes.Count(r.parser.Data()[:at.Offset], []byte("\n"))
}

func (r *reader) note(at unstable.Range, format string, args ...any) {
	if len(r.mistakes) < maxMistakes {
		r.mistakes = append(r.mistakes, fmt.Sprintf("line %d of %s: ", r.line(at), r.path)+fmt.Sprintf(format, args...))
	}
}

func (r *reader) openTable(path []word, kind unstable.Kind) (isSound bool) {
	switch {
	case kind == unstable.ArrayTable || len(path) > 2:
		r.note(path[0].at, "each agent is one table, such as [agents.lead]. A name with a dot goes in quotes")
		return false
	case len(path) == 1:
		return r.isAgents(path[0])
	}
	a := r.agentAt(path)
	if a != nil && a.at != path[1].at {
		r.note(path[1].at, "line %d has %s already: give each agent a name of its own", r.line(a.at), a.name)
		return false
	}
	return a != nil
}

func (r *reader) isAgents(w word) bool {
	if plainKey(w.text) != "agents" {
		r.note(w.at, "%.40q is no key here: write agents, as in [agents.lead], and put an agent's keys below that", w.text)
		return false
	}
	return true
}

// agentAt returns the agent that the first two words of a path name, or nil after a mistake.
func (r *reader) agentAt(path []word) *agent {
	if !r.isAgents(path[0]) {
		return nil
	}
	name, err := mesh.ParseAgent(path[1].text)
	if err != nil {
		r.note(path[1].at, "%v", err)
		return nil
	}
	if i := slices.IndexFunc(r.agents, func(a *agent) bool { return a.name == name }); i >= 0 {
		return r.agents[i]
	}
	if len(r.agents) == maxAgents {
		r.note(path[1].at, "a team has %d agents at most: name fewer", maxAgents)
		return nil
	}
	a := &agent{name: name, at: path[1].at, keys: map[string]unstable.Range{}}
	r.agents = append(r.agents, a)
	return a
}

func (r *reader) assign(table []word, node *unstable.Node) {
	path := slices.Concat(table, wordsOf(node))
	value := node.Value()
	switch {
	case len(path) >= 3:
		if a := r.agentAt(path); a != nil {
			r.set(a, path[2:], value)
		}
	case !r.isAgents(path[0]):
	case value.Kind != unstable.InlineTable:
		r.note(path[len(path)-1].at, "this belongs to no agent: put it below a table such as [agents.lead]")
	case len(path) == 1 || r.agentAt(path) != nil:
		for field := value.Children(); field.Next(); {
			r.assign(path, field.Node())
		}
	}
}

func plainKey(written string) string { return strings.ToLower(strings.TrimSpace(written)) }

func (r *reader) set(a *agent, path []word, value *unstable.Node) {
	key := plainKey(path[0].text)
	at := path[0].at
	if !slices.Contains(strings.Fields(agentKeys), key) {
		r.note(at, "%.40q is no key of an agent: %s", path[0].text, whatWasMeant(key))
		return
	}
	if earlier, isSet := a.keys[key]; isSet {
		r.note(at, "line %d has set %s already: keep one of the two", r.line(earlier), key)
		return
	}
	a.keys[key] = at
	if len(path) > 1 {
		r.note(at, "%s has no keys of its own: write %[1]s = and its value", key)
	} else if err := a.take(key, value); err != nil {
		r.note(at, "that is no value for %s: %v", key, err)
	}
}

func whatWasMeant(written string) string {
	keys := strings.Fields(agentKeys)
	meant := map[string]string{
		"cmd": "command", "cli": "command", "args": "command", "run": "command", "model": "command", "env": "command",
		"prompt": "role", "instructions": "role", "system_prompt": "role", "description": "about",
		"cwd": "folder", "dir": "folder", "directory": "folder", "path": "folder", "branch": "worktree",
	}[written]
	if i := slices.IndexFunc(keys, func(key string) bool { return typo.OneApart(written, key) }); i >= 0 {
		meant = keys[i]
	}
	if meant == "" {
		return "choose from " + strings.Join(keys, ", ")
	}
	return "did you mean " + meant + "?"
}

func (a *agent) take(key string, value *unstable.Node) (err error) {
	switch key {
	case "command":
		a.command, err = commandIn(value, `["claude", "--model", "opus"]`)
	case "setup":
		a.setup, err = commandIn(value, `["npm", "ci"], or ["sh", "-c", "npm ci && make"]`)
	case "groups":
		a.groups, err = listIn(value, `["workers"]`)
		err = cmp.Or(err, mesh.Request{Name: a.name, Groups: a.groups}.Check())
	case "role":
		a.role, err = textIn(value)
		if err == nil {
			a.role, err = ParseRole(a.role)
		}
	case "about":
		a.about, err = textIn(value)
		err = cmp.Or(err, mesh.Request{Name: a.name, About: a.about}.Check())
	case "folder":
		a.folder, err = textIn(value)
		a.folder = strings.TrimSpace(a.folder)
	case "worktree":
		a.worktree = string(value.Data) == "true"
		if value.Kind != unstable.Bool {
			err = errors.New("write true or false, without quotes")
		}
	}
	return err
}

func textIn(value *unstable.Node) (string, error) {
	if value.Kind != unstable.String || bytes.IndexByte(value.Data, 0) >= 0 {
		return "", errors.New(`give a text in "quotes", or one of several lines in """three"""`)
	}
	return string(value.Data), nil
}

// listIn also takes one word by itself. It splits no text, since only a shell knows how.
func listIn(value *unstable.Node, example string) (list []string, err error) {
	wrong := errors.New("give a list of words, each in quotes, as in " + example)
	if text, err := textIn(value); err == nil && len(strings.Fields(text)) == 1 {
		return strings.Fields(text), nil
	}
	if value.Kind != unstable.Array {
		return nil, wrong
	}
	for item := value.Children(); item.Next(); {
		text, err := textIn(item.Node())
		if err != nil {
			return nil, wrong
		}
		list = append(list, text)
	}
	return list, nil
}

func commandIn(value *unstable.Node, example string) ([]string, error) {
	words, err := listIn(value, example)
	if len(words) == 0 {
		return nil, err
	}
	words[0] = strings.TrimSpace(words[0])
	if first, _, hasMore := strings.Cut(words[0], " "); first == "" || hasMore && !strings.Contains(first, "/") {
		return nil, errors.New("give the program and each argument as a word of its own, as in " + example)
	}
	return words, nil
}

// checkWhole finds the mistakes that no single line has.
func (r *reader) checkWhole() {
	if len(r.agents) == 0 {
		r.note(unstable.Range{}, "the file names no agent: add a table such as [agents.lead], with a command")
	}
	for _, a := range r.agents {
		leavesCheckout := a.folder != "" && !filepath.IsLocal(a.folder) || strings.HasPrefix(a.folder, "~")
		switch {
		case len(a.command) == 0:
			r.note(a.at, `%s has no command: add one, such as command = ["claude"]`, a.name)
		case len(a.setup) > 0 && !a.worktree:
			r.note(a.keys["setup"], "setup runs in a new worktree, and %s has none: add worktree = true, or take setup out", a.name)
		case a.worktree && leavesCheckout:
			r.note(a.keys["folder"], "with a worktree, the folder lies inside that: give a path from the top of the repository")
		}
	}
}
