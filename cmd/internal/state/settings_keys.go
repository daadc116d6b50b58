package state

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Key is a setting. It is given in the settings file, or by its variable.
type Key struct {
	Name    string
	Default string

	// clean returns the one spelling of a value, if the value is valid. Nil takes any text.
	clean func(value string) (string, bool)
	// isPath says whether a value is a path. Nil means that none is.
	isPath func(value string) bool
	// isKeptOutside refuses a path in earshot's folder. A key whose program goes through [LookPath] leaves it to that.
	isKeptOutside bool
	// remedy says what a valid value is.
	remedy string
}

// The values of a switch. Notify can be Off too.
const (
	On  = "on"
	Off = "off"
)

// Desktop is the value of Notify for the system's own notifications.
const Desktop = "desktop"

// The keys. A new one needs a line here, and a row in docs/settings.md.
var (
	Notify       = define(Key{Name: "notify", Default: Off, isPath: isProgramPath})
	PageURL      = define(Key{Name: "page_url", clean: pageAddress, remedy: "give the address at which you open the page, such as https://box.example.net"})
	WakesPerHour = define(Key{Name: "wakes_per_hour", Default: "60", clean: count, remedy: "give a whole number, with 0 for no limit"})
	Log          = define(Key{Name: "log", Default: "info", clean: oneOf("trace", "debug", "info", "warn", "error", "fatal", "panic", "disabled"), remedy: "set it to debug, info, warn or error"})
	Tmux         = define(Key{Name: "tmux", Default: On, clean: switchOr("host"), remedy: "set it to on or off, or in a container to host"})
	TmuxSession  = define(Key{Name: "tmux_session", Default: "earshot", clean: sessionName, remedy: `choose a name without any of . : ; # $ \`})
	TmuxSocket   = define(Key{Name: "tmux_socket", isPath: always, isKeptOutside: true})
	PaneLinger   = define(Key{Name: "pane_linger", Default: "10m", clean: duration(0, 1<<63-1), remedy: "give a duration with its unit, such as 10m, or 0 to keep panes open"})
	Poll         = define(Key{Name: "poll", Default: "50ms", clean: duration(time.Millisecond, time.Minute), remedy: "give a duration with its unit, from 1ms to 1m, such as 50ms"})
	WatchScript  = define(Key{Name: "watch_script", isPath: hasFolder, isKeptOutside: true})
	WSLDistro    = define(Key{Name: "wsl_distro"})

	// AskWithoutApproval offers the ask tool to CLIs that run any tool without asking.
	AskWithoutApproval = define(Key{Name: "ask_without_approval", Default: Off, clean: ParseSwitch, remedy: "set it to on or off"})
)

var keys []*Key

func define(key Key) *Key {
	keys = append(keys, &key)
	return &key
}

// DefineProgram adds the key that chooses a CLI's program, such as codex_cmd. Call it from init.
func DefineProgram(cli string) *Key { return define(Key{Name: cli + "_cmd", isPath: hasFolder}) }

// Keys lists every key.
func Keys() []*Key { return slices.Clone(keys) }

const variablePrefix = "EARSHOT_"

// Variable is the name of the key's environment variable.
func (k *Key) Variable() string { return variablePrefix + strings.ToUpper(k.Name) }

// Clean returns the one spelling of a value that means the same in every folder. Any other is not valid.
func (k *Key) Clean(value string) (clean string, valid bool) {
	value = strings.TrimSpace(value)
	switch {
	case k.clean != nil:
		return k.clean(value)
	case k == Notify && (strings.EqualFold(value, Off) || strings.EqualFold(value, Desktop)):
		return strings.ToLower(value), true
	case k == Notify && isBareTopic(value):
		return "https://" + value, true
	case k.isPath != nil && k.isPath(value):
		path, err := ExpandHome(value)
		return path, err == nil && isAbsolute(path) && (!k.isKeptOutside || !isReplaceable(path))
	}
	return value, true
}

// cleanHere is Clean for a variable, whose path may start from the working folder.
func (k *Key) cleanHere(value string) (clean string, valid bool) {
	isRelative := k.isPath != nil && k.isPath(value) && !isAbsolute(value)
	if isRelative || k == WatchScript && !isAbsolute(value) && exists(value) {
		path, err := FullPath(value)
		if err != nil {
			return "", false
		}
		value = path
	}
	return k.Clean(value)
}

func (k *Key) advice() string {
	if k.isKeptOutside {
		return "give a full path, or one that starts with ~/, outside earshot's folder"
	}
	if k == Notify {
		return "give desktop, an ntfy topic's URL, or a program's full path, which may start with ~/"
	}
	if k.isPath != nil {
		return "give a full path, or one that starts with ~/"
	}
	return k.remedy
}

// ParseSwitch returns On or Off for the words that people use for them.
func ParseSwitch(value string) (string, bool) {
	switch strings.ToLower(value) {
	case On, "1", "true", "yes":
		return On, true
	case Off, "0", "false", "no":
		return Off, true
	}
	return "", false
}

func switchOr(word string) func(string) (string, bool) {
	return func(value string) (string, bool) {
		if strings.EqualFold(value, word) {
			return word, true
		}
		return ParseSwitch(value)
	}
}

func oneOf(words ...string) func(string) (string, bool) {
	return func(value string) (string, bool) {
		value = strings.ToLower(value)
		return value, slices.Contains(words, value)
	}
}

func count(value string) (string, bool) {
	number, err := strconv.Atoi(value)
	return strconv.Itoa(number), err == nil && number >= 0
}

func duration(least, most time.Duration) func(string) (string, bool) {
	return func(value string) (string, bool) {
		value = strings.ToLower(strings.ReplaceAll(value, " ", ""))
		length, err := time.ParseDuration(value)
		return value, err == nil && least <= length && length <= most
	}
}

func sessionName(value string) (string, bool) {
	isSpecialToTmux := func(r rune) bool { return r < ' ' || strings.ContainsRune(`.:;#$\`, r) }
	return value, !strings.ContainsFunc(value, isSpecialToTmux)
}

// IsURL reports whether a value is meant as a web address.
func IsURL(value string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(value), "://")
	return found && (scheme == "http" || scheme == "https")
}

// isBareTopic tells a topic's address as ntfy's app shows it.
func isBareTopic(value string) bool { return strings.HasPrefix(strings.ToLower(value), "ntfy.sh/") }

func isProgramPath(value string) bool {
	return hasFolder(value) && !IsURL(value) && !isBareTopic(value)
}

// pageAddress leaves out all that may be a secret, since people paste the link that has the token.
func pageAddress(value string) (string, bool) {
	page, err := url.Parse(value)
	if err != nil || !IsURL(value) || page.Host == "" {
		return "", value == ""
	}
	return (&url.URL{Scheme: page.Scheme, Host: page.Host, Path: cmp.Or(page.Path, "/")}).String(), true
}

func always(string) bool { return true }

// hasFolder tells a program's path from a bare name, which is left to the PATH.
func hasFolder(program string) bool { return strings.ContainsAny(program, `/\`) }

// isAbsolute also takes a Linux path on Windows, where it means one inside WSL.
func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// FullPath makes a path absolute. It also expands a leading ~, which no shell has done if the path comes from a file.
func FullPath(path string) (string, error) {
	path, err := ExpandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// ExpandHome puts the home folder in the place of a leading ~.
func ExpandHome(path string) (string, error) {
	rest, hasTilde := strings.CutPrefix(path, "~")
	if !hasTilde || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
