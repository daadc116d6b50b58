package configfile

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "earshot/internal/seeded"
)

type entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

var (
	entryPath = Path{"servers", "earshot"}
	listPath  = Path{"permissions", "allow"}
	first     = entry{Command: `C:\a & b\it's "é"`, Args: []string{"mcp"}, Env: map[string]string{"DIR": "/a: b #c}", "POLL": "off"}}
	second    = entry{Command: "/new, place", Args: []string{"mcp", "--channel"}, Env: map[string]string{"DIR": "1"}}
)

// A writer makes up files as people write them.
type writer struct{ *rand.Rand }

func newWriter(t *rapid.T) writer { return seededWriter(rapid.Uint64().Draw(t, "seed")) }

func seededWriter(seed uint64) writer { return writer{Rand: rand.New(rand.NewPCG(seed, 0))} }

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// some returns a random selection in a random order.
func (w writer) some(parts ...string) []string {
	w.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return parts[:w.IntN(len(parts)+1)]
}

// saved gives a text the marks of some editor.
func (w writer) saved(text string) string {
	switch w.IntN(4) {
	case 0:
		text = strings.ReplaceAll(text, "\n", "\r\n")
	case 1:
		text = strings.Replace(text, "\n", "\r\n", w.IntN(3))
	}
	if w.IntN(3) == 0 {
		text = strings.TrimRight(text, "\r\n")
	}
	return w.pick("", "", byteOrderMark) + text
}

func (w writer) json() string {
	unit := w.pick("  ", "    ", "\t")
	hasComments := w.IntN(2) == 0
	gap := func(depth int) string {
		line := "\n" + strings.Repeat(unit, depth)
		if hasComments && w.IntN(3) == 0 {
			return w.pick(" // a, }"+line, " /* b */ ", line+`// "earshot": {}  `+line, "/*\n*/")
		}
		return w.pick("", " ", line, line, line, " \n"+line)
	}
	container := func(brackets string, depth int, elements []string) string {
		text := brackets[:1]
		for i, element := range elements {
			text += gap(depth+1) + element
			if i < len(elements)-1 || hasComments && w.IntN(3) == 0 {
				text += w.pick(",", ",", " ,")
			}
		}
		return text + gap(depth) + brackets[1:]
	}
	servers := container("{}", 1, w.some(`"a": {"command": "$HOME/a"}`, `"Earshot" : {}`))
	allow := container("[]", 2, w.some(`"Bash(make && make test 2>&1)"`, `"Read(//x/\u00e9 🙂)"`))
	permissions := container("{}", 1, w.some(`"allow": `+allow, `"deny":[]`))
	root := container("{}", 0, w.some(`"servers": `+servers, `"permissions":`+permissions, `"big": 1.50e3`, `"url": "http://x\/y"`, `"none": null`))
	if w.IntN(20) == 0 {
		root = ""
	}
	return gap(0) + root + w.pick("\n", "\n", "\n\n", gap(0))
}

func (w writer) yaml() string {
	if w.IntN(8) == 0 {
		members := w.some(`a: [1, "}"]`, `"é🙂": {}`, w.pick("servers: {}", "servers: { }", `"servers": { a: {command: a} }`))
		return w.pick("", "# top\n") + "{" + w.pick("", " ", "\n  ") + strings.Join(members, w.pick(", ", ",\n  ")) + w.pick("}", " }", "\n}") + "\n"
	}
	unit := w.pick(" ", "  ", "    ")
	servers := w.pick("servers:", `"servers":`, "servers :") + w.pick(
		"\n", " null\n", "   ~  # none\n", " # none\n#\tb:\n", "\n\t# a:\n\t#   command: a\n",
		" {}\n", " { }  # none\n", " {a: {command: a}}\n", " {\n\ta: {command: a}, # one\n\t}\n", " &own {a: 1}\n",
		"\n\ta:\n\t\tcommand: a\n\t\targs:\n\t\t- x\n", "  # mine\n\n\t# about a\n\ta: {command: a}\n\n\t# b: off\n",
		"\n\ta: &a\n\t\tcommand: |+\n\t\t\ta\n\n\tb: *a\n", "\n\t<<: {a: {command: a}}\n\t1: 2\n")
	parts := w.some(servers, "\n", "# a comment 🙂\n", "model:   'big'  # the best\n", "list:\n- a\n-   b\n",
		"wrapped: \"one\n\ttwo \\U0001F642\"\n", "folded: >\n\tservers:\n\n\t# text\n", "kept: |+\n\ttext\n\n",
		"base: &b {x: .nan}\nuser:\n\t<<: *b\n", "when: 2026-01-02\n", "odd: \"a\u2028 b\"\n")
	body := strings.ReplaceAll(strings.Join(parts, ""), "\t", unit)
	if strings.Contains(body, ":") {
		body += w.pick("", "", "", "...\n")
	}
	return w.pick("", "", "---\n", "# top\n\n") + body
}

func (w writer) toml() string {
	top := w.some("model = 'x'   # the best\n", "\n", "# a comment\n", "text = \"\"\"\n[servers.earshot]\n\"\"\"\n", "list = [\n\t1, # one\n]\n")
	tables := w.some("[projects.\"/a.b\"]\ntrust = true\n", "\n\n", "[[hooks]]\nx = nan\n", "# [servers.off]\n", "  [ servers . 'my.server' ] # mine\n  command = 'a'\n")
	switch w.IntN(4) {
	case 0:
		top = append(top, "servers.a.command = 'a'\n")
	case 1:
		tables = append([]string{"[servers]\n" + w.pick("", "a = {command = 'a'}\n")}, tables...)
	}
	return strings.Join(top, "") + strings.Join(tables, "")
}

// edit changes a text as one run of a program would, knowing nothing of earlier runs.
func edit(t *rapid.T, name, text string, change func(*File) error) string {
	f := FromText(name, text)
	if err := change(f); err != nil {
		t.Fatalf("editing %q: %v", text, err)
	}
	return f.Text()
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func checkRoundTrip(t *rapid.T, name, original string) {
	text := edit(t, name, original, func(f *File) error { return f.Set(entryPath, first) })
	if !isSubsequence(original, text) && !strings.Contains(text, restoreComment) {
		t.Fatalf("adding to\n%q took something away:\n%q", original, text)
	}
	wanted := first
	if rapid.Bool().Draw(t, "update") {
		wanted = second
		text = edit(t, name, text, func(f *File) error {
			return errors.Join(
				f.Set(entryPath.Child("command"), second.Command),
				f.Set(entryPath.Child("args"), second.Args),
				f.Set(entryPath.Child("env"), second.Env),
			)
		})
	}
	var got entry
	if _, err := FromText(name, text).Get(entryPath, &got); err != nil || !reflect.DeepEqual(got, wanted) {
		t.Fatalf("%q holds %+v (%v)", text, got, err)
	}
	restored := edit(t, name, text, func(f *File) error { return f.Remove(entryPath) })
	if restored != original {
		t.Fatalf("the text was\n%q, then\n%q, and is now\n%q", original, text, restored)
	}
}

// filesPerCheck makes up for the few checks that a quick run has.
const filesPerCheck = 5

func TestRemoveGivesBackTheSameBytes(t *testing.T) {
	for name, generate := range map[string]func(writer) string{"a.json": writer.json, "a.yaml": writer.yaml, "a.toml": writer.toml} {
		t.Run(filepath.Ext(name), rapid.MakeCheck(func(t *rapid.T) {
			w := newWriter(t)
			for range filesPerCheck {
				checkRoundTrip(t, name, w.saved(generate(w)))
			}
		}))
	}
}

func TestRemovingItemsGivesBackTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWriter(t)
		for range filesPerCheck {
			original := w.saved(w.json())
			added := edit(t, "a.json", original, func(f *File) error {
				return errors.Join(f.AddItem(listPath, "one"), f.AddItem(listPath, "two"), f.AddItem(listPath, "two"))
			})
			restored := edit(t, "a.json", added, func(f *File) error {
				return errors.Join(f.RemoveItem(listPath, "two"), f.RemoveItem(listPath, "one"), f.RemoveItem(listPath, "absent"))
			})
			if !isSubsequence(original, added) || strings.Count(added, `"two"`) != 1 || restored != original {
				t.Fatalf("the text was\n%q, then\n%q, and is now\n%q", original, added, restored)
			}
		}
	})
}

func (w writer) yamlWithList() string {
	if w.IntN(8) == 0 {
		return "{" + strings.Join(w.some(`a: [1, "]"]`, w.pick("items: []", "items: [ a, {b: c} ]")), ", ") + "}\n"
	}
	list := w.pick("items:", `"items" :`) + w.pick(
		"\n", " null\n", " ~  # none\n", "\n\t# - off\n", " []\n", " [ ]  # none\n", " [a]\n", " [\n\t\"a, b]\", # one\n\t]\n", " &own [a]\n",
		"\n- a\n-   b\n", "  # mine\n\n\t# about a\n\t- name: a\n\t  args:\n\t  - x\n\n\t# - off\n", "\n\t- |+\n\t  text\n\n")
	parts := w.some(list, "\n", "# a comment 🙂\n", "other:\n- a\n", "kept: |+\n\ttext\n\n", "model:   'big'  # the best\n")
	return w.pick("", "---\n") + strings.ReplaceAll(strings.Join(parts, ""), "\t", w.pick(" ", "  ", "    "))
}

func TestRemovingYAMLItemsGivesBackTheSameBytes(t *testing.T) {
	path := Path{"items"}
	rapid.Check(t, func(t *rapid.T) {
		w := newWriter(t)
		for range filesPerCheck {
			original := w.saved(w.yamlWithList())
			items := []any{first, "two"}
			w.Shuffle(len(items), reflect.Swapper(items))
			added := edit(t, "a.yaml", original, func(f *File) error {
				return errors.Join(f.AddItem(path, items[0]), f.AddItem(path, items[1]), f.AddItem(path, items[1]))
			})
			restored := edit(t, "a.yaml", added, func(f *File) error {
				return errors.Join(f.RemoveItem(path, items[1]), f.RemoveItem(path, items[0]), f.RemoveItem(path, "absent"))
			})
			if strings.Count(added, "two") != 1 || restored != original {
				t.Fatalf("the text was\n%q, then\n%q, and is now\n%q", original, added, restored)
			}
		}
	})
}

func TestAMissingFileAndAnEmptyOneAreBothGivenBack(t *testing.T) {
	for _, name := range []string{"missing.json", "missing.yaml", "missing.toml", "empty.json", "empty.yaml", "empty.toml"} {
		path := filepath.Join(t.TempDir(), name)
		existed := strings.HasPrefix(name, "empty")
		if existed {
			must(t, os.WriteFile(path, nil, 0o600))
		}
		change(t, path, func(f *File) error { return f.Set(entryPath, first) })
		change(t, path, func(f *File) error { return f.Remove(entryPath) })
		if content, err := os.ReadFile(path); len(content) > 0 || (err == nil) != existed {
			t.Errorf("%s holds %q (%v)", name, content, err)
		}
	}
}
