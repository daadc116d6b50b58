// Package redact finds the text of a message in a file of lines, and overwrites it in place.
//
// It works on bytes and not on parsed records, since a secret in a torn line or
// in the link's bad input is as much a secret. It knows nothing of locks or viewers.
package redact

import (
	"bytes"
	"cmp"
	"iter"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/mailbox"
)

// A Copy is one place in which a file holds a message.
type Copy struct {
	ID string
	// Kind is set if the line is a valid message or ask.
	Kind string
	// Names lists the sender and the recipients, as far as this copy tells them.
	Names []string
	// Start is the start of a whole line's text as it is stored, with the closing quote if it is short.
	Start []byte

	spans []span
}

// A span is the inside of a JSON string, or a part of it that splits no escape.
type span struct {
	offset  int64
	content []byte
}

// Search lists the copies that a file holds.
func Search(path confined.Path, wanted Wanted) ([]Copy, error) {
	file, err := logs.OpenPath(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var found []Copy
	for c := range copies(file, wanted) {
		c.spans = nil // which may be long
		found = append(found, c)
	}
	return found, file.Err()
}

// Overwrite replaces the text of those copies, and syncs the file. It can be repeated.
func Overwrite(path confined.Path, wanted Wanted) error {
	file, err := logs.Edit(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for c := range copies(file.Reader, wanted) {
		for _, s := range c.spans {
			for _, step := range steps(s.content) {
				if err := file.Overwrite(s.offset, step); err != nil {
					return err
				}
			}
		}
	}
	return cmp.Or(file.Err(), file.Sync())
}

func copies(file *logs.Reader, wanted Wanted) iter.Seq[Copy] {
	return func(yield func(Copy) bool) {
		for line := range linesPassing(file, wanted.sieve()) {
			offset := line.Start
			for _, record := range splitGlued(file.Bytes(line.Start, line.End)) {
				c, found := findIn(record, wanted)
				for i := range c.spans {
					c.spans[i].offset += offset
				}
				if found && wanted.hasText(c) && !yield(c) {
					return
				}
				offset += int64(len(record))
			}
		}
	}
}

// linesPassing yields the lines that a sieve passes, and an unfinished last line.
func linesPassing(file *logs.Reader, sieve logs.Sieve) iter.Seq[logs.Line] {
	return func(yield func(logs.Line) bool) {
		for line := range file.Forward(0, file.Size(), sieve) {
			if !yield(line) {
				return
			}
		}
		const longest = 8 * mailbox.MaxText
		if end := file.End(); end < file.Size() {
			yield(logs.Line{Start: end, End: min(file.Size(), end+longest)})
		}
	}
}

// steps returns what to write over the inside of a JSON string, one after the
// other. Any mix of two steps is still a valid string, so neither a reader that
// comes by nor a kill finds the line damaged. The first step removes the secret.
func steps(content []byte) [][]byte {
	final := mailbox.RedactedText(len(content))
	if !bytes.Contains(content, []byte(`\`)) {
		return [][]byte{final}
	}
	// An escape stays one, as \/ or \u0000, until its backslash has gone.
	escapes := bytes.Repeat([]byte("*"), len(content))
	for i := 0; i < len(content); i++ {
		switch {
		case bytes.HasPrefix(content[i:], []byte(`\u`)):
			i += copy(escapes[i:], `\u0000`) - 1
		case content[i] == '\\':
			i += copy(escapes[i:], `\/`) - 1
		}
	}
	return [][]byte{escapes, bytes.ReplaceAll(escapes, []byte(`\`), []byte("*")), final}
}
