package tmuxctl

import (
	"cmp"
	"context"
	"regexp"
	"strings"
)

// Keys says what the user presses in a session, as in "Ctrl-A d". A field is empty if no key does that.
type Keys struct {
	Detach      string
	ListWindows string
}

// Keys asks the server for the user's own prefix and key bindings.
func (s Session) Keys(ctx context.Context) Keys {
	s.NoStart = true
	out, _ := s.run(ctx,
		command{"display-message", "-p", "-t", s.target(), "prefixes #{prefix} #{prefix2}"},
		command{"list-keys"}) // no answer has no keys
	prefix := findPrefix(out)
	return Keys{
		Detach:      findKey(out, prefix, `detach-client`),
		ListWindows: findKey(out, prefix, `choose-tree -\w*w.*`),
	}
}

// findPrefix returns the first prefix that is set, or "".
func findPrefix(listing string) string {
	match := regexp.MustCompile(`(?m)^prefixes (?:None )?(\S+)`).FindStringSubmatch(listing)
	if match == nil || match[1] == "None" {
		return ""
	}
	return spellKey(match[1])
}

// findKey returns the keys that run a command, which is given as a regular expression.
func findKey(listing, prefix, command string) string {
	binding := regexp.MustCompile(`(?m)^bind-key +(?:-r +)?-T (prefix|root) +(\S+) +` + command + `$`)
	var afterPrefix, alone string
	for _, match := range binding.FindAllStringSubmatch(listing, -1) {
		table := match[1]
		key := spellKey(unquoteKey(match[2]))
		switch {
		case table == "prefix" && prefix != "":
			afterPrefix = cmp.Or(afterPrefix, prefix+" "+key)
		case table == "root" && !strings.Contains(key, "Mouse"):
			alone = cmp.Or(alone, key)
		}
	}
	return cmp.Or(afterPrefix, alone)
}

// unquoteKey undoes what list-keys does to a key such as \; or "M-{".
func unquoteKey(key string) string {
	if len(key) > 2 && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : len(key)-1]
	}
	return regexp.MustCompile(`\\(.)`).ReplaceAllString(key, "$1")
}

// spellKey turns tmux's C-a and M-a into Ctrl-A and Alt-a. Only with Ctrl does a letter's case not matter.
func spellKey(key string) string {
	if letter, found := strings.CutPrefix(key, "C-"); found && len(letter) == 1 {
		return "Ctrl-" + strings.ToUpper(letter)
	}
	return strings.NewReplacer("C-", "Ctrl-", "M-", "Alt-", "S-", "Shift-").Replace(key)
}
