package configfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func change(t *testing.T, path string, edit func(*File) error) {
	t.Helper()
	f, err := Load(path)
	must(t, err)
	must(t, edit(f))
	must(t, f.Save())
}

func TestWhatIsAddedFitsIn(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"a.json", "{\r\n\t\"a\": 1 // one\r\n}", "{\r\n\t\"a\": 1, // one\r\n\t\"servers\": {\r\n\t\t\"earshot\": {\r\n\t\t\t\"x\": \"a&b\"\r\n\t\t}\r\n\t}\r\n}"},
		{"a.json", "{\n  \"servers\": {}\n}\n", "{\n  \"servers\": {\"earshot\": {\n    \"x\": \"a&b\"\n  }}\n}\n"},
		{"a.yaml", "a: 1\n", "a: 1\nservers:\n  earshot:\n    x: a&b\n"},
		{"a.yaml", "servers:\n    a: 1\n", "servers:\n    earshot:\n      x: a&b\n    a: 1\n"},
		{"a.yaml", "servers: ~ # none\n", "servers: # none\n  earshot: # removing this restores \"servers: ~\"\n    x: a&b\n"},
		{"a.toml", "a = 1\n", "a = 1\n\n[servers.earshot]\nx = 'a&b'\n"},
	} {
		f := FromText(c.name, c.before)
		must(t, f.Set(entryPath, map[string]string{"x": "a&b"}))
		if f.Text() != c.after {
			t.Errorf("%q became\n%q, want\n%q", c.before, f.Text(), c.after)
		}
	}
}

func TestAnEditThatWouldChangeOtherSettingsIsRefused(t *testing.T) {
	for _, c := range []struct{ name, text string }{
		{"a.yaml", "shared: &s {a: {command: a}}\nservers: *s\n"},
		{"a.yaml", "servers: &s\n  a: 1\nother: *s\n"},
		{"a.yaml", "base: &b\n  servers: {a: 1}\n<<: *b\n"},
		{"a.yaml", "servers:\n- a\n"},
		{"a.yaml", "servers: text\n"},
		{"a.yaml", "- a\n"},
		{"a.yaml", "[a]\n"},
		{"a.yaml", "a: 1\na: 2\n"},
		{"a.yaml", "\xff\xfea\x00:\x00 \x001\x00\n\x00"},
		{"a.toml", "servers = {a = {command = 'a'}}\n"},
		{"a.toml", "[[servers]]\nname = 'a'\n"},
		{"a.json", `{"servers": []}`},
		{"a.json", `{"servers": `},
		{"a.json", `[]`},
	} {
		f := FromText(c.name, c.text)
		if err := f.Set(entryPath, first); err == nil || f.Changed() {
			t.Errorf("%q became %q (%v)", c.text, f.Text(), err)
		}
	}
}

// The user, or the CLI, may have moved the entry or written it anew.
func TestRemoveTakesOnlyTheEntryWhereverItIs(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"a.json", `{"servers": {"earshot": {}, "a": 1}}`, `{"servers": { "a": 1}}`},
		{"a.json", "{\"servers\": { // c\n\"earshot\": {}, \"a\": 1}}", "{\"servers\": { // c\n \"a\": 1}}"},
		{"a.yaml", "servers:\n  a: 1\n  earshot:\n    args:\n    - mcp\n  # about b\n  b: 2\n", "servers:\n  a: 1\n  # about b\n  b: 2\n"},
		{"a.yaml", "servers:\n  # a: off\n  earshot:\n    x: 1\nb: 2\n", "  # a: off\nb: 2\n"},
		{"a.yaml", "servers: # mine\n  earshot: {}\n", "servers: # mine\n"},
		{"a.yaml", "servers: {a: 1, earshot: {x: [1, 2]}}\n", "servers: {a: 1, }\n"},
		{"a.toml", "a = 1\n\n[servers.earshot]\nx = [\n1]\n\n[servers.earshot.env]\nA = 'b'\n\n# about z\n[z]\n", "a = 1\n\n# about z\n[z]\n"},
		{"a.toml", "[servers]\nearshot = {x = 1}\na.x = 1\n", "[servers]\na.x = 1\n"},
	} {
		f := FromText(c.name, c.before)
		if err := f.Remove(entryPath); err != nil || f.Text() != c.after {
			t.Errorf("%q became %q (%v), want %q", c.before, f.Text(), err, c.after)
		}
	}
}

func TestStrictJSONStaysStrict(t *testing.T) {
	for _, text := range []string{``, `{}`, `{"a":1}`, `{"servers":{"earshot":1},"a":1}`, `{ "a":1 , "servers" : {"earshot":1} }`, `{"servers":{"a":1 ,"earshot":1}}`} {
		f := FromText("a.json", text)
		must(t, f.Set(entryPath, first))
		added := f.Text()
		must(t, f.Remove(entryPath))
		if !json.Valid([]byte(added)) || text != "" && !json.Valid([]byte(f.Text())) {
			t.Errorf("%s became %s, and then %s", text, added, f.Text())
		}
	}
}

func TestSaveKeepsAChangeMadeMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, os.WriteFile(path, []byte(`{}`), 0o600))
	f, err := Load(path)
	must(t, err)
	must(t, f.Set(entryPath, first))
	must(t, os.WriteFile(path, []byte(`{"a":1}`), 0o600))
	err = f.Save()
	if content, _ := os.ReadFile(path); err == nil || string(content) != `{"a":1}` {
		t.Errorf("the file holds %s (%v)", content, err)
	}
}
