package control

import (
	"strings"
	"testing"
)

func TestAReplacementShowsEveryLineOfBothTexts(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a\nb\nc\n", "a\nx\ny\nc\n", " a\n-b\n+x\n+y\n c\n"},
		{"a\na\n", "a\na\na\n", " a\n a\n+a\n"},
		{"", "-x\nFile: y", "+-x\n+File: y\n"},
		{"# note\n", "# note", "-# note\n+# note\n\\ Only one of the two ends with a line break\n"},
	} {
		if got := Replacement(c.before, c.after); got != c.want {
			t.Errorf("%q to %q is shown as %q", c.before, c.after, got)
		}
	}
}

func TestAnAlertsLineSaysThatThereIsMore(t *testing.T) {
	for want, dialog := range map[string]Dialog{
		"Bash: make":             {Tool: "Bash", Content: "make"},
		"Bash: ls …":             {Tool: "Bash", Content: "ls\nrm -rf ~"},
		"Edit: /a.go …":          {Tool: "Edit", Kind: KindDiff, Content: FileHeading("/a.go") + "+x\n"},
		"ask: Which?":            {Tool: "ask", Questions: []Question{{Text: "Which?"}}},
		`Read: { "path": "/a" }`: {Tool: "Read", Kind: KindTool, Content: Indented([]byte(`{"path":"/a"}`))},
		"sh: " + strings.Repeat("x", 195) + "…": {Tool: "sh", Content: strings.Repeat("x", 999)},
	} {
		if got := dialog.Line(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
