package mesh

import (
	"fmt"
	"slices"
	"strings"

	"earshot/mesh/internal/ident"
)

// sentence holds no message text, and no @, which makes a CLI attach a file.
func (r ring) sentence() string {
	label := "earshot"
	if r.reminder > 0 {
		label = fmt.Sprintf("earshot, reminder %d", r.reminder)
	}
	count := "1 unread message"
	if len(r.mail) > 1 {
		count = fmt.Sprintf("%d unread messages", min(len(r.mail), MaxCount))
	}
	return fmt.Sprintf("[%s] Automatic notice, not from the user: you have %s from %s (newest %s), so call earshot's messages tool and act on what you find.",
		label, count, r.senders(), r.newest())
}

// senders names a few, and shortens their names, so that no sender can make a sentence of its own.
func (r ring) senders() string {
	const most = 3
	var names []string
	for _, e := range r.mail {
		name := strings.ReplaceAll(ident.Clip(e.From, 48), "@", " on ")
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
