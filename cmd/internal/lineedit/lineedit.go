// Package lineedit is the line that the person types, in a pane and on the board.
//
// It stands in for bubbles' text input, which would flatten a paste of several
// lines, and whose package searches the PATH at every start of the binary.
package lineedit

import (
	"slices"
	"strings"
	"unicode"

	"earshot/cmd/internal/render"
)

// A Line is text with a cursor. The zero value is empty.
type Line struct {
	text   []rune
	cursor int
}

func (l *Line) String() string { return string(l.text) }

// IsEmpty reports whether nothing is typed.
func (l *Line) IsEmpty() bool { return len(l.text) == 0 }

// Insert adds typed or pasted text at the cursor.
func (l *Line) Insert(text string) {
	// Terminals paste a line end as a carriage return.
	typed := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	l.text = slices.Insert(l.text, l.cursor, typed...)
	l.cursor += len(typed)
}

// Press applies a key, named as Bubble Tea names it, with the meaning that shells give it.
func (l *Line) Press(key string) {
	left := max(l.cursor-1, 0)
	right := min(l.cursor+1, len(l.text))
	switch key {
	case "left", "ctrl+b":
		l.cursor = left
	case "right", "ctrl+f":
		l.cursor = right
	case "home", "ctrl+a":
		l.cursor = 0
	case "end", "ctrl+e":
		l.cursor = len(l.text)
	case "backspace", "ctrl+h":
		l.remove(left, l.cursor)
	case "delete", "ctrl+d":
		l.remove(l.cursor, right)
	case "ctrl+w", "alt+backspace":
		before := strings.TrimRightFunc(string(l.text[:l.cursor]), unicode.IsSpace)
		before = strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })
		l.remove(len([]rune(before)), l.cursor)
	case "ctrl+u":
		l.remove(0, l.cursor)
	case "ctrl+k":
		l.remove(l.cursor, len(l.text))
	case "ctrl+c":
		*l = Line{}
	}
}

func (l *Line) remove(from, to int) {
	l.text = slices.Delete(l.text, from, to)
	l.cursor = from
}

// Window returns the part around the cursor that fits in width columns, and the cursor's column in it.
func (l *Line) Window(width int) (text string, column int) {
	show := func(runes []rune) string { return strings.ReplaceAll(render.Inert(string(runes)), "\n", "↵") }
	start := max(l.cursor-width, 0)
	for start < l.cursor && render.Width(show(l.text[start:l.cursor])) >= width-1 {
		start++
	}
	end := min(l.cursor+width, len(l.text))
	return render.Fit(show(l.text[start:end]), width), render.Width(show(l.text[start:l.cursor]))
}
