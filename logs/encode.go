package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Encode returns v as one line of JSON, with its newline. Besides what JSON
// requires it escapes DEL, C1 and bidi characters, so the line is safe to print.
// It panics if v's type cannot be JSON.
func Encode(v any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	rest := buffer.Bytes()
	var escaped []byte
	for {
		at := bytes.IndexFunc(rest, steersTerminal)
		if at < 0 {
			break
		}
		r, size := utf8.DecodeRune(rest[at:])
		escaped = append(escaped, rest[:at]...)
		escaped = fmt.Appendf(escaped, `\u%04x`, r)
		rest = rest[at+size:]
	}
	if escaped == nil {
		return rest
	}
	return append(escaped, rest...)
}

func steersTerminal(r rune) bool {
	return r >= 0x7f && (r <= 0x9f || unicode.Is(unicode.Bidi_Control, r))
}
