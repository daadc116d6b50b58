package mesh

import (
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// The plain types that most callers need. Package mail describes them.
type (
	Message  = mail.Message
	Ping     = mail.Ping
	Project  = mail.Project
	Identity = mail.Identity
	Terminal = mail.Terminal
)

const (
	// MaxText is the most text, in bytes, that one message holds.
	MaxText = mailbox.MaxText
	// MaxCount is where counts of unread mail and pings may stop.
	MaxCount = mailbox.MaxCount
)
