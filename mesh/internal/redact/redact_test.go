package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "earshot/internal/seeded"
	"earshot/logs"
	"earshot/logs/confined"
)

func TestAnyMixOfTwoStepsIsAValidString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("s\"\\\n\x01\u202eé😀u/"))).Draw(t, "text")
		quoted := bytes.TrimSpace(logs.Encode(text))
		before := quoted[1 : len(quoted)-1]
		for _, step := range steps(before) {
			if len(step) != len(before) || bytes.ContainsAny(step, "sé😀") {
				t.Fatalf("%q is written over %q", step, before)
			}
			mix := slices.Clone(before)
			for i := range mix {
				if rapid.Bool().Draw(t, "written") {
					mix[i] = step[i]
				}
			}
			if !json.Valid([]byte(`"` + string(mix) + `"`)) {
				t.Fatalf("%q, on the way from %q to %q, is no JSON string", mix, before, step)
			}
			before = step
		}
	})
}

func TestOnlyTheTextOfThatMessageIsOverwritten(t *testing.T) {
	const other = `{"kind":"received","id":"B","reply_to":"A","meta":{"id":"A"},"text":"\"id\":\"A\" stays"}` + "\n"
	for name, c := range map[string]struct{ before, after string }{
		"usual": {
			`{"kind":"sent","id":"A","text":"a secret key","to":"x"}` + "\n",
			`{"kind":"sent","id":"A","text":"[redacted]  ","to":"x"}` + "\n"},
		"short": {
			`{"kind":"sent","id":"A","text":"pin\n"}` + "\n",
			`{"kind":"sent","id":"A","text":"*****"}` + "\n"},
		"another program's, after an editor": {
			"\ufeff" + `{ "Text" : "a \"secret\"" , "id" : "A" }` + "\r\n",
			"\ufeff" + `{ "Text" : "[redacted]  " , "id" : "A" }` + "\r\n"},
		"a ping": {
			`{"kind":"ping","id":"A","summary":"a secret key"}` + "\n",
			`{"kind":"ping","id":"A","summary":"[redacted]  "}` + "\n"},
		"torn, with no line end": {
			`{"kind":"sent","id":"A","text":"a secret\u00`,
			`{"kind":"sent","id":"A","text":"[redacted]  `},
		"torn and glued": {
			`{"kind":"sent","id":"A","text":"a secret k` + other,
			`{"kind":"sent","id":"A","text":"[redacted]` + other},
		"the link's bad input": {
			`{"kind":"aside","content":"{\"id\":\"A\",\"text\":\"secret"}` + "\n",
			`{"kind":"aside","content":"*\"id\":\"A\"[redacted]        "}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "log")
			if err := os.WriteFile(path, []byte(other+c.before), 0o600); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				if found, err := Search(confine(path), Wanted{IDs: []string{"A"}}); err != nil || len(found) != 1 {
					t.Fatalf("found %v, %v", found, err)
				}
				if err := Overwrite(confine(path), Wanted{IDs: []string{"A"}}); err != nil {
					t.Fatal(err)
				}
				if got, _ := os.ReadFile(path); string(got) != other+c.after {
					t.Fatalf("got  %q\nwant %q", got, other+c.after)
				}
			}
		})
	}
}

func confine(path string) confined.Path {
	return confined.Root(filepath.Dir(path)).Join(filepath.Base(path))
}
