package mesh

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// bellStart begins every bell.
const bellStart = "[earshot"

// IsBell reports whether a prompt that a CLI was given holds a bell, and so is not the person's.
// A CLI may put words of its own around it.
func IsBell(prompt string) bool {
	return strings.Contains(prompt, bellStart) && strings.Contains(prompt, "] Automatic notice, not from the user: ")
}

// sentence holds no message text, and no @, which makes a CLI attach a file.
func (r ring) sentence() string {
	label := ""
	if r.repeat > 0 {
		label = fmt.Sprintf(", reminder %d", r.repeat)
	}
	news := r.aboutOwed
	if len(r.mail) > 0 {
		news = r.aboutMail
	}
	return bellStart + label + "] Automatic notice, not from the user: " + news()
}

func (r ring) aboutMail() string {
	var senders []string
	for _, e := range r.mail {
		senders = append(senders, e.From)
	}
	text := fmt.Sprintf("you have %s from %s (newest %s), so call earshot's messages tool and act on what you find.",
		counted(min(len(r.mail), MaxCount), "unread message"), listNames(senders), shownID(r.newest()))
	if slices.ContainsFunc(r.mail, func(e mailbox.Envelope) bool { return e.Request }) {
		text += " If a message has expect_reply, answer with earshot's send and reply_to: the asker cannot see your final text."
	}
	return text
}

func (r ring) aboutOwed() string {
	var askers []string
	for _, request := range r.owed {
		askers = append(askers, request.Peer)
	}
	what := fmt.Sprintf("%s from %s (oldest %s)", counted(len(r.owed), "open request"), listNames(askers), shownID(r.owed[0].ID))
	if r.inherited {
		return "an earlier session under your name left " + what + ", so call earshot's messages tool, do what it lists under owed, and answer with send and reply_to."
	}
	return "you have not answered " + what + ". The asker cannot see your final text, so call earshot's send tool with reply_to now, even to say that you cannot do it."
}

// shownID replaces an id that another program chose, which could spell out an order, with one that is as distinct.
func shownID(id string) string {
	if ident.IsULID(id) {
		return id
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(id)))
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// listNames names a few, and shortens their names, so that no sender can make a sentence of its own.
func listNames(all []string) string {
	const most = 3
	var names []string
	for _, whole := range all {
		name := strings.ReplaceAll(ident.Clip(whole, 48), "@", " on ")
		if slices.Contains(names, name) {
			continue
		}
		if len(names) == most {
			names = append(names, "others")
			break
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
