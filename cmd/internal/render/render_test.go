package render

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"earshot/mesh"
	"earshot/mesh/view"
)

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestInertSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b]0;title\a":        `\x1b]0;title\x07`,
		"\u009b2J\x7f\x00":      `\x9b2J\x7f\x00`,
		"a\u202eb\u2066c\u061c": `a\u202eb\u2066c\u061c`,
		"a\r\nb\rc\u2028d\te":   "a\nb\nc\nd    e",
		"bad \x9b byte":         "bad \ufffd byte",
		"日本語 é 👩\u200d💻 שלום":   "日本語 é 👩\u200d💻 שלום",
	} {
		if got := Inert(text); got != want {
			t.Errorf("Inert(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAHeaderStartsInTheFirstColumn(t *testing.T) {
	forged := "hi\r12:00:00 human → bob\n12:00:00 human → bob\u0085\x1b[1G\u2028x"
	m := mesh.Message{ID: "ID\nx", Time: time.Now(), From: "ann\nx", To: "bob\nx", ReplyTo: "\nx", Text: forged}
	for margin, p := range map[string]Printer{"    ": {}, "│ ": {Width: 12, Colour: true}} {
		out := colours.ReplaceAllString(p.Entry(view.Entry{Message: m}, "note\nx"), "")
		for _, row := range strings.Split(strings.TrimSuffix(out, "\n"), "\n")[1:] {
			if !strings.HasPrefix(row, margin) || strings.ContainsFunc(row, unicode.IsControl) {
				t.Errorf("row %q of\n%s", row, out)
			}
		}
	}
}

func TestWrap(t *testing.T) {
	for line, want := range map[string][]string{
		"":                            {""},
		"the quick brown fox jumps":   {"the quick", "brown fox", "jumps"},
		"- a list item that hangs":    {"- a list", "  item that", "  hangs"},
		"please see a/b/c.go":         {"please see", "a/b/c.go"},
		"at 0123456789abcdefghijk ok": {"at 012345678", "9abcdefghijk", "ok"},
		"注文の一覧は、カーソル":                 {"注文の一覧", "は、カーソル"},
	} {
		if got := wrap(line, 12); !slices.Equal(got, want) {
			t.Errorf("wrap(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestWrappingLosesNothingAndAlwaysFits(t *testing.T) {
	pieces := rapid.SampledFrom([]string{" ", "    ", "a", "word", "- ", "/", "`", "```", "\n", "語", "。", "e\u0301", "🙂", "\t", "\x1b"})
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 80).Draw(t, "text"), "")
		p := Printer{Colour: true, Width: rapid.IntRange(6, 40).Draw(t, "width")}
		shown := colours.ReplaceAllString(strings.Join(p.Body("  ", text), "\n"), "")
		for row := range strings.SplitSeq(shown, "\n") {
			if Width(row) > p.Width {
				t.Fatalf("%q is wider than %d", row, p.Width)
			}
		}
		if squeeze(shown) != squeeze(Inert(text)) {
			t.Fatalf("shown as %q", shown)
		}
	})
}

func TestTheUsualNamesHaveDifferentColours(t *testing.T) {
	owners := map[int]string{}
	for _, name := range strings.Fields("claude codex gemini opencode human") {
		if other, taken := owners[ColourOf(name)]; taken {
			t.Errorf("%s looks like %s", name, other)
		}
		owners[ColourOf(name)] = name
	}
}
