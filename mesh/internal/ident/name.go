// Package ident says what a name, an id and a project are, and gives each its one spelling.
package ident

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"earshot/internal/typo"
	"earshot/mesh/internal/fault"
)

// The names that no agent can join as.
const (
	Human   = "human"
	Script  = "script"
	Changes = "changes"
)

const (
	// MaxName is a name's length in bytes, without any @machine.
	MaxName    = 128
	maxMachine = 63
)

// MeansEveryone tells the addresses of a broadcast.
func MeansEveryone(name string) bool { return name == "*" || name == "all" || name == "everyone" }

// IsBroadcast reports whether an address, as its sender wrote it, is for everyone or for a group.
func IsBroadcast(address string) bool {
	plain := strings.TrimPrefix(strings.ToLower(address), "@")
	return MeansEveryone(plain) || strings.HasPrefix(plain, "group:")
}

// IsAgent tells the names that a session can own, here or on another machine, from the reserved ones.
func IsAgent(name string) bool {
	local, _ := Split(name)
	return local != Human && local != Script && local != Changes && !MeansEveryone(local)
}

// IsRemote reports whether a name has the form name@machine.
func IsRemote(name string) bool { return strings.Contains(name, "@") }

// Split returns the two parts of name@machine. A local name has "" as its machine.
func Split(name string) (local, machine string) {
	local, machine, _ = strings.Cut(name, "@")
	return local, machine
}

// ParseName returns the one spelling of a name: lower-case NFC, without outer
// space or a leading @, and with dashes for inner spaces. It accepts name@machine.
func ParseName(written string) (string, error) {
	if len(written) > 8*MaxName {
		return "", fault.Refuse("the name %s is too long: keep it within %d bytes", fault.Quote(written), MaxName)
	}
	name := strings.TrimPrefix(written, "\ufeff")
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	name = strings.Join(strings.Fields(name), "-")
	// Lowering can undo the normal form, so that is made before and after.
	name = norm.NFC.String(strings.ToLower(norm.NFC.String(name)))

	local, machine, remote := strings.Cut(name, "@")
	problem := problemWith(local)
	if problem == "" && remote {
		problem = problemWith(machine)
	}
	if problem == "" && len(name) > MaxName+len("@")+maxMachine {
		problem = "it is too long"
	}
	if problem != "" {
		return "", fault.Refuse("%s is not a valid name: %s. Use up to %d bytes of letters, digits, '.', '_' and '-', starting with a letter or digit",
			fault.Quote(written), problem, MaxName)
	}
	return name, nil
}

// IsSpelled reports whether name is valid and already in its one spelling.
func IsSpelled(name string) bool {
	spelled, err := ParseName(name)
	return err == nil && spelled == name
}

func problemWith(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	stray := strings.IndexFunc(name, notInName)
	switch {
	case name == "":
		return "it is empty"
	case len(name) > MaxName:
		return "it is too long"
	case stray >= 0:
		r, _ := utf8.DecodeRuneInString(name[stray:])
		return "it contains " + strconv.QuoteRune(r)
	case !unicode.IsLetter(first) && !unicode.IsDigit(first):
		return "it starts with " + strconv.QuoteRune(first)
	case isWindowsDevice(name):
		return "Windows keeps it for a device"
	}
	return ""
}

func notInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r) && r != '.' && r != '_' && r != '-'
}

func isWindowsDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	if len(stem) == 4 && (stem[:3] == "com" || stem[:3] == "lpt") {
		return unicode.IsDigit(rune(stem[3]))
	}
	return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul"
}

// ParseAgent is [ParseName] for a name that an agent on this machine can join as.
func ParseAgent(written string) (string, error) {
	name, err := ParseName(written)
	switch {
	case err != nil:
		return "", err
	case IsRemote(name):
		return "", fault.Refuse("%s is not a valid name here: '@' is kept for agents on other machines, so leave it out", fault.Quote(written))
	case !IsAgent(name):
		return "", fault.Refuse("the name %q is reserved: choose another", name)
	}
	return name, nil
}

// ParseMachine is [ParseName] for a machine or a mesh.
func ParseMachine(written string) (string, error) {
	name, err := ParseName(written)
	if err != nil || len(name) > maxMachine || !ValidID(name) {
		return "", fault.Refuse("%s is not a valid name for a machine or a mesh: use up to %d of a-z, 0-9, '_' and '-', starting with a letter or digit",
			fault.Quote(written), maxMachine)
	}
	return name, nil
}

// NameLike makes a valid name out of free text, or returns "" if nothing usable is left.
func NameLike(text string) string {
	words := strings.FieldsFunc(Clip(text, 8*MaxName), notInName)
	joined := strings.TrimLeft(strings.Join(words, "-"), "._-")
	name, _ := ParseName(Clip(joined, MaxName/2))
	return name
}

// Numbered returns name-2, name-3 and so on, within the length of a name.
func Numbered(name string, n int) string {
	suffix := "-" + strconv.Itoa(n)
	return Clip(name, MaxName-len(suffix)) + suffix
}

// Clip returns the start of text, without splitting a character.
func Clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// OneTypoApart reports whether one wrong, missing, extra or swapped character
// turns a into b. Names that differ only in digits are teammates, not typos.
func OneTypoApart(a, b string) bool {
	letters := func(name string) []rune { return slices.DeleteFunc([]rune(name), unicode.IsDigit) }
	return typo.OneApart(a, b) && !slices.Equal(letters(a), letters(b))
}
