package render

import (
	"fmt"
	"strings"
	"unicode"

	"earshot/internal/lazy"
)

var bareWord = lazy.Regexp(`^[\w./:,+-][\w./:,+=@-]*$`)

// ShellWords returns a command line for a person to check and paste. It shows every character,
// and no word can end its own quotes in sh, bash, zsh or fish.
func ShellWords(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, shellWord(word))
	}
	return strings.Join(quoted, " ")
}

func shellWord(word string) string {
	if bareWord().MatchString(word) {
		return word
	}
	var out strings.Builder
	out.WriteByte('\'')
	for _, r := range word {
		switch {
		case r == '\'' || r == '\\': // fish takes a backslash for an escape even within quotes
			fmt.Fprintf(&out, `'\%c'`, r)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			out.WriteString("'$'")
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
			out.WriteString("''")
		}
	}
	out.WriteByte('\'')
	return out.String()
}
