package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	sdkjson "github.com/segmentio/encoding/json"

	"earshot/cmd/internal/refusal"
)

// An address is a string argument that may also come as a list.
type address string

// decodeArguments reads arguments as sloppy models write them: unknown ones are
// ignored, null is absent, and "5" and "true" mean the obvious.
func decodeArguments(arguments json.RawMessage, fields []argument, into reflect.Value) error {
	var given map[string]json.RawMessage
	if len(arguments) > 0 {
		if err := sdkjson.Unmarshal(arguments, &given); err != nil { // which is several times as fast
			return refusal.Errorf("the arguments must be a JSON object")
		}
	}
	for i, arg := range fields {
		raw := given[arg.name]
		if raw == nil || string(raw) == "null" {
			if arg.required {
				return refusal.Errorf("the argument %q is missing: add it and call again", arg.name)
			}
			continue
		}
		if err := decodeValue(raw, into.Field(i)); err != nil {
			return refusal.Errorf("the argument %q %v: correct it and call again", arg.name, err)
		}
	}
	return nil
}

func decodeValue(raw json.RawMessage, into reflect.Value) error {
	text, err := unquote(raw)
	if err != nil {
		return err
	}
	isAddress := into.Type() == reflect.TypeFor[address]()
	isList := isAddress || into.Kind() == reflect.Slice
	if isList && strings.Count(text, ",") > MaxValues {
		return errors.New("must be a shorter list")
	}
	if isAddress {
		text = joinNames(text)
	}
	if into.Kind() == reflect.String {
		into.SetString(text)
		return nil
	}

	text = strings.TrimSpace(text)
	if text == "" || text == "null" {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch into.Kind() {
	case reflect.Bool:
		return decodeBool(text, into)
	case reflect.Slice:
		return decodeList(text, into)
	default:
		return decodeNumber(text, into)
	}
}

// unquote returns the content of a JSON string, and any other value as it is written.
func unquote(raw json.RawMessage) (string, error) {
	if raw[0] != '"' {
		return string(raw), nil
	}
	if bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return string(raw[1 : len(raw)-1]), nil
	}
	var text string
	if err := json.Unmarshal(raw, &text); err != nil || !survivedDecoding(raw, text) {
		return "", errors.New("must be valid UTF-8")
	}
	return text, nil
}

// survivedDecoding is false if the decoder put U+FFFD in place of a bad byte or half a surrogate pair.
func survivedDecoding(raw []byte, text string) bool {
	const replacement = "\ufffd"
	decoded := strings.Count(text, replacement)
	if decoded == 0 {
		return true
	}
	literal := bytes.Count(raw, []byte(replacement))
	escaped := bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`))
	return utf8.Valid(raw) && decoded <= literal+escaped
}

// joinNames turns a JSON list of names into a comma list, and leaves other text alone.
func joinNames(text string) string {
	var names []string
	if !strings.Contains(text, "[") || json.Unmarshal([]byte(text), &names) != nil {
		return text
	}
	return strings.Join(names, ",")
}

func decodeBool(text string, into reflect.Value) error {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("must be true or false")
	}
	into.SetBool(value)
	return nil
}

// decodeList takes a JSON list or a comma list.
func decodeList(text string, into reflect.Value) error {
	var items []string
	if text[0] != '[' && text[0] != '{' {
		items = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	} else if err := json.Unmarshal([]byte(text), &items); err != nil {
		return errors.New("must be a list of strings")
	}
	into.Set(reflect.ValueOf(items))
	return nil
}

func decodeNumber(text string, into reflect.Value) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < 0 || math.IsNaN(number) {
		return errors.New("must be a number, zero or more")
	}
	number = min(number, math.MaxInt32)
	into.Set(reflect.ValueOf(number).Convert(into.Type()))
	return nil
}
