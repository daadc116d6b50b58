package agent

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"earshot/mesh/internal/ident"
)

const (
	bellStart  = "[earshot"
	bellOrigin = "] Automatic notice, not from the user: "
	// mostCounted is where a bell's count of mail stops, as all counts do.
	mostCounted = 1000
)

// IsBell reports whether a prompt that a CLI was given holds a bell, and so is not the person's.
// A CLI may put words of its own around it.
func IsBell(prompt string) bool {
	return strings.Contains(prompt, bellStart) && strings.Contains(prompt, bellOrigin)
}

// sentence holds no message text, and no @, which makes a CLI attach a file.
func (r *ring) sentence() string {
	label := ""
	if r.repeat > 0 {
		label = fmt.Sprintf(", reminder %d", r.repeat)
	}
	return bellStart + label + bellOrigin + r.news() + r.advice()
}

func (r *ring) news() string {
	var parts []string
	if len(r.mail) > 0 {
		parts = append(parts, fmt.Sprintf("you have %s (newest %s)", describeMail(r.mail), shownID(r.newest().ID)))
	}
	if len(r.owed) > 0 {
		parts = append(parts, r.newsOfOwed())
	}
	return strings.Join(parts, ", and ")
}

func (r *ring) newsOfOwed() string {
	var askers []string
	for _, request := range r.owed {
		askers = append(askers, request.Peer)
	}
	what := fmt.Sprintf("%s from %s (oldest %s)", counted(len(r.owed), "open request"), listNames(askers), shownID(r.owed[0].ID))
	switch {
	case r.inherited:
		return "an earlier session under your name left " + what
	case r.afterLimit:
		return "a usage limit stopped your work on " + what
	case r.forProgress:
		return "you are idle beside a background task, with " + what
	}
	return "you have not answered " + what
}

func (r *ring) advice() string {
	const fetch = ", so call earshot's messages tool and act on what you find."
	switch {
	case r.afterLimit && len(r.owed) > 0:
		return fetch + " Then go on where you left off, and answer with earshot's send and reply_to: the asker cannot see your final text."
	case r.forProgress:
		return ". If the job is done, answer with earshot's send and reply_to now. If it is not, report progress in the same way, with quiet set."
	case slices.ContainsFunc(r.mail, func(m Mail) bool { return m.IsRequest }):
		return fetch + " If a message has expect_reply, answer with earshot's send and reply_to: the asker cannot see your final text."
	case len(r.mail) > 0:
		return fetch
	case r.inherited:
		return ", so call earshot's messages tool, do what it lists under owed, and answer with send and reply_to."
	}
	return ". The asker cannot see your final text, so call earshot's send tool with reply_to now, even to say that you cannot do it."
}

// describeMail keeps notices apart, since the agent that one is about has written nothing.
func describeMail(mail []Mail) string {
	var senders, subjects, withdrawers, parts []string
	for _, m := range mail {
		switch {
		case m.Withdraws != "":
			withdrawers = append(withdrawers, m.From)
		case m.IsNotice:
			subjects = append(subjects, m.From)
		default:
			senders = append(senders, m.From)
		}
	}
	if len(senders) > 0 {
		parts = append(parts, counted(len(senders), "unread message")+" from "+listNames(senders))
	}
	if len(subjects) > 0 {
		parts = append(parts, counted(len(subjects), "unread notice")+" about what you asked of "+listNames(subjects))
	}
	if len(withdrawers) > 0 {
		parts = append(parts, counted(len(withdrawers), "request")+" withdrawn by "+listNames(withdrawers))
	}
	return strings.Join(parts, " and ")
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
	return fmt.Sprintf("%d %ss", min(count, mostCounted), noun)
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
