package render

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// Inert returns text that can do nothing to a terminal. Every kind of line end
// becomes "\n" and a tab becomes spaces. Other control and bidi characters are
// spelled out, so that a reader sees they were there.
func Inert(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n', r == '\r', r == '\u2028', r == '\u2029':
			out.WriteByte('\n')
		case r == '\t':
			out.WriteString("    ")
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, r)
		case unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// IsInvisible tells the characters that could hide in what the person approves.
// It includes every blank but the space, since a shell does not split words at those.
func IsInvisible(r rune) bool {
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Line is Inert for text that must stay on one line.
func Line(text string) string { return strings.ReplaceAll(Inert(text), "\n", " ") }

// Compact is Line with one space between words.
func Compact(text string) string { return strings.Join(strings.Fields(Line(text)), " ") }

// Shorten cuts text to at most so many bytes, and marks the cut.
func Shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// Width counts the terminal columns of text.
func Width(text string) int { return ansi.StringWidth(text) }

// Fit shortens text to at most width columns.
func Fit(text string, width int) string { return ansi.Truncate(text, width, "…") }

// cut splits text after the last whole character that fits in width, or after the first.
func cut(text string, width int) (head, rest string) {
	if len(text) <= width { // no character has more columns than bytes
		return text, ""
	}
	rest = text
	for state := -1; rest != ""; {
		_, after, columns, next := uniseg.FirstGraphemeClusterInString(rest, state)
		width -= columns
		if width < 0 && len(rest) < len(text) {
			break
		}
		rest = after
		state = next
	}
	return text[:len(text)-len(rest)], rest
}

// Fold breaks an inert line into rows and, unlike wrapping, drops and adds nothing. Each character
// counts as wide as any terminal makes it, so that no row can push its own end off the screen.
func Fold(line string, width int) (rows []string) {
	start, used, afterSpace := 0, 0, 0
	usedToSpace := 0
	for i, r := range line {
		columns := 1
		if r > unicode.MaxASCII {
			columns = max(ansi.StringWidthWc(string(r)), Width(string(r)))
		}
		if used+columns > width && i > start {
			if usedToSpace <= width/2 || used-usedToSpace+columns > width {
				afterSpace = i
				usedToSpace = used
			}
			rows = append(rows, line[start:afterSpace])
			start = afterSpace
			used -= usedToSpace
			usedToSpace = 0
		}
		used += columns
		if r == ' ' {
			afterSpace = i + 1
			usedToSpace = used
		}
	}
	return append(rows, line[start:])
}

// wrap breaks a line into rows where Unicode allows it, which for Chinese and
// Japanese is between most characters. Later rows hang under the line's first word.
func wrap(line string, width int) (rows []string) {
	hang := strings.Repeat(" ", min(indentation(line), width/2))
	var row []byte
	used := 0 // columns of row
	endRow := func() {
		rows = append(rows, strings.TrimRight(string(row), " "))
		row = append(row[:0], hang...)
		used = len(hang)
	}
	for state := -1; line != ""; {
		var word string
		word, line, state = firstWord(line, state)
		columns := Width(strings.TrimRight(word, " "))
		fitsOnlyInNextRow := used+columns > width && len(hang)+columns <= width
		if fitsOnlyInNextRow || used >= width {
			endRow()
		}
		for { // a word longer than a row is cut wherever the row ends
			head, rest := cut(word, width-used)
			if used+Width(head) <= width || used <= len(hang) {
				row = append(row, head...)
				used += Width(head)
				word = rest
			}
			if strings.TrimLeft(word, " ") == "" {
				break
			}
			endRow()
		}
	}
	endRow()
	return rows
}

// firstWord splits line at its first break, keeping paths and flags in one piece.
func firstWord(line string, state int) (word, rest string, next int) {
	rest = line
	next = state
	for rest != "" {
		word, rest, _, next = uniseg.FirstLineSegmentInString(rest, next)
		if !strings.HasSuffix(word, "/") && !strings.HasSuffix(word, "-") {
			break
		}
	}
	return line[:len(line)-len(rest)], rest, next
}

// indentation counts a line's leading spaces and its list marker, if any.
func indentation(line string) int {
	text := strings.TrimLeft(line, " ")
	marker, _, found := strings.Cut(text, " ")
	if found && (marker == "-" || marker == "*" || strings.TrimLeft(marker, "0123456789") == ".") {
		return len(line) - len(text) + len(marker) + 1
	}
	return len(line) - len(text)
}
