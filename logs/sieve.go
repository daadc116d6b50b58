package logs

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
)

// A Sieve lets a scan skip what cannot interest it. It is shown blocks of whole
// lines and then single lines, and must pass any block that holds a line it would pass.
// A nil Sieve passes everything.
type Sieve func([]byte) bool

func (s Sieve) passes(text []byte) bool { return s == nil || s(text) }

// Containing returns the Sieve that passes lines which hold text.
func Containing(text string) Sieve {
	needle := []byte(text)
	return func(lines []byte) bool { return bytes.Contains(lines, needle) }
}

// Searching returns the Sieve for lines with a JSON string that may hold a lower-case text in any case. It looks for the
// longest stretch of the search that is stored as it is and whose letter case is one bit.
func Searching(search string) Sieve {
	stretches := strings.FieldsFunc(search, func(r rune) bool {
		if r > unicode.MaxASCII {
			return !unicode.IsLetter(r) || unicode.SimpleFold(r) != r
		}
		return unicode.IsControl(r) || strings.ContainsRune(`"\/<>&`, r)
	})
	if len(stretches) == 0 {
		return nil
	}
	longest := slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) })
	// Other programs may store what is not ASCII as escapes.
	mayBeEscaped := strings.ContainsFunc(longest, func(r rune) bool { return r > unicode.MaxASCII })
	needle := blurCase(nil, []byte(longest))
	var blurred []byte
	return func(lines []byte) bool {
		blurred = blurCase(blurred, lines)
		return bytes.Contains(blurred, needle) || mayBeEscaped && bytes.Contains(lines, []byte(`\u`))
	}
}

// blurCase sets, in every byte, the bit that tells an ASCII letter's case.
func blurCase(reuse, text []byte) []byte {
	blurred := slices.Grow(reuse[:0], len(text))[:len(text)]
	rest := blurred
	for len(text) >= 8 && len(rest) >= 8 { // eight bytes at a time
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(text)|0x2020202020202020)
		text = text[8:]
		rest = rest[8:]
	}
	for i, b := range text {
		rest[i] = b | 0x20
	}
	return blurred
}
