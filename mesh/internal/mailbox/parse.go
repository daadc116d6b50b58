package mailbox

import (
	"encoding/json"
	"errors"
	"iter"
	"strconv"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
)

// Parsed yields what parse makes of each line that it accepts.
func Parsed[T any](lines iter.Seq[logs.Line], parse func(logs.Line) (T, bool)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for line := range lines {
			value, ok := parse(line)
			if ok && !yield(value) {
				return
			}
		}
	}
}

// FirstOf returns the first of the values, if there is one.
func FirstOf[T any](values iter.Seq[T]) (value T, ok bool) {
	for value := range values {
		return value, true
	}
	return value, false
}

// AtMost yields the first n of the values. n must be above zero.
func AtMost[T any](n int, values iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		count := 0
		for value := range values {
			count++
			if !yield(value) || count == n {
				return
			}
		}
	}
}

// decode fills record, whose id and time fields the last two arguments point to.
// Other programs write to the logs too, so a time in another form, or a field of
// the wrong type, costs that field and not the whole message.
func decode(line []byte, record any, id *string, when *time.Time) bool {
	err := json.Unmarshal(line, record)
	if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
		return false
	}
	if err != nil && !decodeLeniently(line, record, id, when) {
		return false
	}
	if !isWritable(*when) {
		*when = time.Time{}
	}
	return true
}

func decodeLeniently(line []byte, record any, id *string, when *time.Time) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(line, &fields) != nil {
		return false
	}
	writtenTime := strings.Trim(string(fields["time"]), `"`)
	delete(fields, "time") // the decoder would stop at it
	err := json.Unmarshal(logs.Encode(fields), record)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return false
	}
	*when = parseTime(writtenTime)
	if when.IsZero() {
		*when = ident.TimeOf(*id)
	}
	return true
}

// parseTime reads the usual variants of ISO 8601, and Unix time. It returns the zero time for anything else.
func parseTime(written string) time.Time {
	written = strings.Replace(written, " ", "T", 1)
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z0700", ""} {
		if when, err := time.Parse("2006-01-02T15:04:05"+zone, written); err == nil {
			return when.UTC()
		}
	}
	const (
		largestSeconds = 1e11 // the year 5138: a larger number counts milliseconds
		largestMillis  = 1e14
	)
	number, _ := strconv.ParseFloat(written, 64)
	switch {
	case number > 0 && number < largestSeconds:
		return time.UnixMilli(int64(number * 1000)).UTC()
	case number > 0 && number < largestMillis:
		return time.UnixMilli(int64(number)).UTC()
	}
	return time.Time{}
}

// isWritable is false for the few times that Go's JSON can read but not write.
func isWritable(when time.Time) bool {
	_, offset := when.Zone()
	const day = 24 * 60 * 60
	return when.Year() >= 0 && when.Year() <= 9999 && offset > -day && offset < day
}
