package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"earshot/internal/lazy"
	"earshot/logs"
	"earshot/mesh/internal/mailbox"
)

// textFields hold what somebody wrote, in the kinds of line that have an id. A ping's tag may be the start of its summary.
var textFields = []string{"text", "summary", "tag"}

var (
	recordStart = []byte(`{"kind":`)
	bom         = []byte("\ufeff")
)

// splitGlued splits a damaged line where a writer went on after a torn record. It leaves a whole line alone.
func splitGlued(line []byte) (records [][]byte) {
	if json.Valid(bytes.TrimPrefix(line, bom)) {
		return [][]byte{line}
	}
	for len(line) > 0 {
		next := bytes.Index(line[1:], recordStart)
		if next < 0 {
			return append(records, line)
		}
		records = append(records, line[:1+next])
		line = line[1+next:]
	}
	return records
}

// findIn returns the copy that a record is, if it is wanted. Offsets count from the record's start.
func findIn(record []byte, wanted Wanted) (Copy, bool) {
	fields, whole := stringFields(record)
	switch {
	case !whole:
		return findInDamaged(record, wanted)
	case fields.value("kind") == "aside":
		return findInQuarantined(fields, wanted)
	}
	c := Copy{ID: fields.value("id")}
	if !wanted.hasID(c.ID) && !mayQuote(fields, wanted) {
		return Copy{}, false
	}
	for _, f := range fields {
		if slices.ContainsFunc(textFields, f.isCalled) {
			kept := mailbox.KeptByRedaction(f.content)
			c.spans = append(c.spans, span{offset: f.offset + int64(kept), content: f.content[kept:]})
		}
	}
	if r, ok := mailbox.ParseRecord(logs.NewLine(record, 0)); ok {
		c.Kind = r.Kind
		c.Names = append(r.Recipients, r.From)
	}
	text := cmp.Or(fields.value("text"), fields.value("summary")) + `"`
	c.Start = []byte(text[:min(len(text), comparedBytes)])
	return c, len(c.spans) > 0
}

var lastWordsHeading = strings.Trim(string(logs.Encode(mailbox.LastWordsHeading)), "\"\n")

// mayQuote tells a line into which earshot itself has copied a program's words about a wanted message.
// A second run finds it again, by what the first has left.
func mayQuote(all fields, wanted Wanted) bool {
	text := all.value("text")
	isAbout := wanted.hasID(all.value("reply_to"))
	switch {
	case all.value("kind") == mailbox.KindAsk: // a run's failure
		return isAbout && strings.HasPrefix(text, mailbox.NoticePrefix)
	case all.value("notice") == "":
		return false
	case strings.Contains(text, lastWordsHeading): // which the notices of all that one turn has read share
		return isAbout || wanted.idStartingLike([]byte(text+`"`)) != ""
	}
	return isAbout && strings.Contains(text, mailbox.Redacted)
}

// A field is a member of a record whose value is a string.
type field struct {
	name string
	span
}

// isCalled ignores the case, as readers do.
func (f field) isCalled(name string) bool { return strings.EqualFold(f.name, name) }

type fields []field

// value is as written, with any escapes. Of two fields with one name, readers take the last.
func (all fields) value(name string) string {
	for _, f := range slices.Backward(all) {
		if f.isCalled(name) {
			return string(f.content)
		}
	}
	return ""
}

// stringFields returns false unless the record is one JSON object.
func stringFields(record []byte) (all fields, whole bool) {
	object := bytes.TrimPrefix(record, bom)
	decoder := json.NewDecoder(bytes.NewReader(object))
	if start, _ := decoder.Token(); start != json.Delim('{') || !json.Valid(object) {
		return nil, false
	}
	for decoder.More() {
		key, _ := decoder.Token() // the object is valid
		name, _ := key.(string)
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		if value[0] == '"' {
			start := decoder.InputOffset() + int64(len(record)-len(object)-len(value))
			all = append(all, field{name: name, span: span{offset: start + 1, content: value[1 : len(value)-1]}})
		}
	}
	return all, true
}

var (
	idField       = lazy.Regexp(`"id"\s*:\s*"([\w-]+)"`)
	quotedIDField = lazy.Regexp(`\\"id\\"\s*:\s*\\"([\w-]+)\\"`)
	textStart     = lazy.Regexp(`"(?:` + strings.Join(textFields, "|") + `)"\s*:\s*"`)
)

// findID returns the first id that a pattern finds and that is wanted, and where its field lies.
func findID(pattern *regexp.Regexp, text []byte, wanted Wanted) (id string, start, end int) {
	for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
		if id := string(text[match[2]:match[3]]); wanted.hasID(id) {
			return id, match[0], match[1]
		}
	}
	return "", 0, 0
}

// findInDamaged takes all from the text's start on, since its end cannot be told.
func findInDamaged(record []byte, wanted Wanted) (Copy, bool) {
	record = bytes.TrimRight(record, "\r\n")
	texts := textStart().FindAllIndex(record, len(textFields))
	if texts == nil {
		return Copy{}, false
	}
	id, _, _ := findID(idField(), record, wanted)
	for _, text := range texts {
		id = cmp.Or(id, wanted.idStartingLike(record[text[1]:]))
	}
	start := texts[0][1]
	return Copy{ID: id, spans: []span{{offset: int64(start), content: record[start:]}}}, id != ""
}

// findInQuarantined takes all of the link's bad input but the id, by which a second run finds it again.
func findInQuarantined(all fields, wanted Wanted) (Copy, bool) {
	for _, f := range all {
		if id, start, end := findID(quotedIDField(), f.content, wanted); id != "" {
			before := span{offset: f.offset, content: f.content[:start]}
			after := span{offset: f.offset + int64(end), content: f.content[end:]}
			return Copy{ID: id, spans: []span{before, after}}, true
		}
	}
	return Copy{}, false
}
