package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"earshot/logs"
)

const secretID = "01JSECRET"

// blanked matches all that may be left of a text.
var blanked = regexp.MustCompile(`^(\[earshot\] ?)?(\*{0,9}|\[redacted\] *)$`)

// FuzzRedact redacts a file of any lines, which ends with a whole and a torn copy of a message with any text.
func FuzzRedact(f *testing.F) {
	for _, seed := range []string{
		`{"kind":"received","id":"B","reply_to":"ID","meta":{"id":"ID"},"text":"\"id\":\"ID\" stays"}`,
		"\ufeff" + `{ "Text" : "a \"secret\"" , "id" : "ID", "n": [1, {"text": "x"}] }` + "\r",
		`{"kind":"ping","id":"ID","summary":"\ud83d\ude00\\"}` + "\n\n" + `{"kind":"redacted","of":"ID"}`,
		`{"kind":"sent","id":"ID","text":"torn\u00{"kind":"sent","id":"B","text":"glued"}`,
		`{"kind":"aside","content":"{\"id\":\"ID\",\"text\":\"secret\\n"}`,
		`["ID", {"id":"ID","text":"no record"}]`,
		`{"id":"B","id":"ID","text":"the last id counts","text":"twice"}`,
		`{"id":"ID","ſummary":"readers fold the case"}`,
	} {
		f.Add(strings.ReplaceAll(seed, "ID", secretID), "a \"key\"\n\x01é", uint16(7))
	}
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, lines, text string, tornAt uint16) {
		const start = `{"kind":"sent","id":"` + secretID + `","text":"`
		escaped := bytes.TrimSpace(logs.Encode(text))
		escaped = escaped[1 : len(escaped)-1]
		whole := start + string(escaped) + `","to":"bob"}`
		torn := start + string(escaped[:int(tornAt)%(len(escaped)+1)])
		before := lines + "\n" + whole + "\n" + torn
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}

		after := redacted(t, path)
		oldLines := strings.Split(before, "\n")
		newLines := strings.Split(after, "\n")
		if !slices.EqualFunc(oldLines, newLines, func(a, b string) bool { return len(a) == len(b) }) {
			t.Fatalf("the lines have moved:\n%q\n%q", before, after)
		}
		for i := range oldLines {
			checkLine(t, oldLines[i], newLines[i])
		}
		if rest, kept := strings.CutPrefix(newLines[len(newLines)-1], start); !kept || !blanked.MatchString(rest) {
			t.Errorf("the torn line %q is now %q", torn, newLines[len(newLines)-1])
		}
		if again := redacted(t, path); again != after {
			t.Errorf("a second run changed\n%q to\n%q", after, again)
		}
	})
}

func redacted(t *testing.T, path string) string {
	if err := Overwrite(confine(path), Wanted{IDs: []string{secretID}}); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// A seenLine is what a reader makes of a line.
type seenLine struct{ Kind, ID, From, To, Text, Summary string }

// see returns false for a damaged line, which is all that is not one JSON object.
func see(line string) (seen seenLine, valid bool) {
	content := bytes.TrimPrefix([]byte(line), bom)
	_ = json.Unmarshal(content, &seen) // a field of another type stays empty
	return seen, json.Valid(content) && bytes.TrimSpace(content)[0] == '{'
}

func checkLine(t *testing.T, before, after string) {
	was, wasValid := see(before)
	is, isValid := see(after)
	isOthers := wasValid && was.ID != secretID && was.Kind != "aside"
	switch {
	case isOthers, !strings.Contains(before, secretID):
		if after != before {
			t.Errorf("another line was touched:\n%q\n%q", before, after)
		}
	case wasValid && !isValid:
		t.Errorf("a line was damaged:\n%q\n%q", before, after)
	case wasValid && was.Kind != "aside":
		was.Text, was.Summary = is.Text, is.Summary
		if is != was || !blanked.MatchString(is.Text) || !blanked.MatchString(is.Summary) {
			t.Errorf("more or less than the text has gone:\n%q\n%q", before, after)
		}
	}
}
