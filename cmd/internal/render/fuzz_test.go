package render_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// FuzzText checks that no text steers the terminal, passes for a header, overflows its row or goes missing.
func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"plain words", "\x1b[2J\x1b]0;title\a\u009b\u202e", "a\r12:00:00 human → bob\u2028x", "```go\n\tcode `x`\n```",
		"  - 日本語の長い文章です 👩‍👩‍👧 e\u0301", "\xff\xc2", "1. a/very/long/path --and-a-flag     \u200b\u200b",
	} {
		f.Add(seed, uint8(12))
	}
	ownColours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	withoutSpace := func(text string) string { return strings.NewReplacer(" ", "", "\n", "").Replace(text) }
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		message := mesh.Message{ID: "A", From: "ann", To: text, Text: text}
		plain := (&render.Printer{Width: int(width)}).Entry(view.Entry{Message: message}, "")
		if coloured := (&render.Printer{Width: int(width), Colour: true}).Entry(view.Entry{Message: message}, ""); ownColours.ReplaceAllString(coloured, "") != plain {
			t.Fatalf("colour changes the text: %q, not %q", coloured, plain)
		}
		steers := func(r rune) bool {
			return r != '\n' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
		}
		if !utf8.ValidString(plain) || strings.ContainsFunc(plain, steers) {
			t.Fatalf("this reaches the terminal: %q", plain)
		}
		margin := "│ "
		if width == 0 {
			margin = "    "
		}
		var shown strings.Builder
		for _, row := range strings.Split(strings.TrimSuffix(plain, "\n"), "\n")[1:] {
			words, behindMargin := strings.CutPrefix(row, margin)
			if !behindMargin {
				t.Fatalf("the row %q could pass for a header", row)
			}
			// Beyond ASCII one character may be wider than a row, and terminals disagree about widths.
			if width >= 4 && len(words) == utf8.RuneCountInString(words) && len(words)+2 > int(width) {
				t.Fatalf("the row %q is wider than %d", row, width)
			}
			shown.WriteString(words)
		}
		if got, want := withoutSpace(shown.String()), withoutSpace(render.Inert(text)); got != want {
			t.Fatalf("shown: %q, sent: %q", got, want)
		}
	})
}
