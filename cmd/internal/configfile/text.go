package configfile

import "strings"

// whitespace is what all three formats allow between tokens.
const whitespace = " \t\r\n"

// newlineOf returns the line ending of a text's first line.
func newlineOf(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// splice replaces text[start:end]. The new part gets the text's own line endings.
func splice(text string, start, end int, part string) string {
	return text[:start] + strings.ReplaceAll(part, "\n", newlineOf(text)) + text[end:]
}

func insert(text string, at int, part string) string { return splice(text, at, at, part) }

func cut(text string, start, end int) string { return text[:start] + text[end:] }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// nextLine returns the start of the line after the one that holds text[at].
func nextLine(text string, at int) int {
	length := strings.IndexByte(text[at:], '\n')
	if length < 0 {
		return len(text)
	}
	return at + length + 1
}

// indentAt returns the indentation of the line that holds text[at].
func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func isBlank(text string) bool { return strings.Trim(text, whitespace) == "" }
