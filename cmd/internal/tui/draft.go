package tui

import (
	"slices"
	"strings"
	"unicode"

	"earshot/cmd/internal/render"
)

// A draft is the line being typed.
type draft struct {
	text   []rune
	cursor int
}

// edit applies a key, with the meanings that shells give it.
func (d *draft) edit(k key) {
	typed := []rune(k.text)
	if k.pasted || !unicode.IsControl(typed[0]) {
		d.text = slices.Insert(d.text, d.cursor, typed...)
		d.cursor += len(typed)
		return
	}
	left := max(d.cursor-1, 0)
	right := min(d.cursor+1, len(d.text))
	switch strings.Replace(k.text, "\x1bO", "\x1b[", 1) {
	case "\x1b[D", "\x02": // Left, Ctrl-B
		d.cursor = left
	case "\x1b[C", "\x06": // Right, Ctrl-F
		d.cursor = right
	case "\x1b[H", "\x1b[1~", "\x01": // Home, Ctrl-A
		d.cursor = 0
	case "\x1b[F", "\x1b[4~", "\x05": // End, Ctrl-E
		d.cursor = len(d.text)
	case "\x7f", "\b": // Backspace
		d.remove(left, d.cursor)
	case "\x1b[3~", ctrlD: // Delete
		d.remove(d.cursor, right)
	case "\x17", "\x1b\x7f": // Ctrl-W, Alt-Backspace
		before := strings.TrimRightFunc(string(d.text[:d.cursor]), unicode.IsSpace)
		before = strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })
		d.remove(len([]rune(before)), d.cursor)
	case "\x15": // Ctrl-U
		d.remove(0, d.cursor)
	case "\x0b": // Ctrl-K
		d.remove(d.cursor, len(d.text))
	case ctrlC:
		*d = draft{}
	}
}

func (d *draft) remove(from, to int) {
	d.text = slices.Delete(d.text, from, to)
	d.cursor = from
}

// window returns the part around the cursor that fits in width columns, and the cursor's column in it.
func (d *draft) window(width int) (text string, column int) {
	show := func(runes []rune) string { return strings.ReplaceAll(render.Inert(string(runes)), "\n", "↵") }
	start := max(d.cursor-width, 0)
	for start < d.cursor && render.Width(show(d.text[start:d.cursor])) >= width-1 {
		start++
	}
	end := min(d.cursor+width, len(d.text))
	return render.Fit(show(d.text[start:end]), width), render.Width(show(d.text[start:d.cursor]))
}
