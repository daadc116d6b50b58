package lineedit

import (
	"strings"
	"testing"

	"earshot/cmd/internal/render"
)

func TestTheCursorStaysInView(t *testing.T) {
	text := []rune(strings.Repeat("a語\n\x1b", 20))
	for cursor := range len(text) + 1 {
		shown, column := (&Line{text: text, cursor: cursor}).Window(12)
		if render.Width(shown) > 12 || column >= 12 || strings.ContainsAny(shown, "\n\x1b") {
			t.Errorf("at %d: %q, column %d", cursor, shown, column)
		}
	}
}
