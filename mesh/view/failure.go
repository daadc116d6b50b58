package view

import (
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// LastFailure returns an agent's last answer to a request if it says that the job failed, and otherwise nil.
// It looks only at the end of the log. The name must be one of the roster's.
func (f Folder) LastFailure(name string) *mail.Message {
	const mostBytes, mostLines = 256 << 10, 16
	l := f.newLookup()
	defer l.Close()
	log := l.Log(name)
	sent := mailbox.Parsed(log.Backward(max(log.Size()-mostBytes, 0), log.Size(), mailbox.SentLines), mailbox.ParseRecord)
	for r := range mailbox.AtMost(mostLines, sent) {
		if r.Failed && !r.OneShot {
			r.Text = mailbox.StartOfText(l.textOf(name, r))
			return &r.Message
		}
		if len(r.Closes) > 0 {
			break
		}
	}
	return nil
}
