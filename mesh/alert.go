package mesh

import (
	"earshot/mesh/internal/ident"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

// The values of Alert.Kind.
const (
	// AlertMessage is for mail to [Human] that is not quiet.
	AlertMessage = "message"
	// AlertBlocked is for an agent that has been on a dialog for 30 s.
	AlertBlocked = "blocked"
	// AlertLimited is for an agent that owes an answer and has reached a usage or rate limit.
	AlertLimited = "limited"
	// AlertStalled is for requests on which nobody has been working for 60 s.
	AlertStalled = "stalled"
)

// An Alert is a reason to call the person. It comes once, through [Options.OnAlert]
// of the process that stores the message, holds the agent's session or keeps the watch.
type Alert struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	Text string `json:"text"`
	// ID is that of the message or the stalled request, if there is one.
	ID string `json:"id"`
	// ExpectReply, Failed and Notice are those of the message.
	ExpectReply bool   `json:"expect_reply,omitempty"`
	Failed      bool   `json:"failed,omitempty"`
	Notice      string `json:"notice,omitempty"`

	// Only [Mesh.DeliverAlerts] sets these. Count is how many were folded into this one, and Repeat says that the person was told before.
	Count  int  `json:"count,omitempty"`
	Repeat bool `json:"repeat,omitempty"`

	// joins is the alert before this one, if Text has the sentences of both.
	joins *Alert
}

// IsUrgent tells a question, a dialog, a stall, or a notice that the person's own job lies, which comes in the place of a stall.
func (a Alert) IsUrgent() bool {
	lies := a.Notice != "" && a.Notice != mail.NoticeLimited && a.Notice != mail.NoticeWithdrawn
	return lies || a.ExpectReply || a.Kind == AlertBlocked || a.Kind == AlertStalled
}

// beforeMail precedes the storing of a received copy in the named log, and afterMail follows it.
func (m *Mesh) beforeMail(name string, message Message) {
	m.raiseMail(name, message, m.options.BeforeAlert)
}
func (m *Mesh) afterMail(name string, message Message) { m.raiseMail(name, message, m.options.OnAlert) }

func (m *Mesh) raiseMail(name string, message Message, raise func(Alert)) {
	// The alert of a dialog or a limit is raised on its agent's machine, so on another the notice stands for it.
	isFromAfar := ident.IsRemote(message.From) && !message.Quiet
	if name == Human && (isFromAfar || view.Entry{Message: message}.Calls()) {
		raise(m.mailAlert(message))
	}
}

func (m *Mesh) mailAlert(message Message) Alert {
	return Alert{Kind: AlertMessage, From: message.From, Text: m.mail.Redactions().Clean(message).Text, ID: message.ID, ExpectReply: message.ExpectReply, Failed: message.Failed, Notice: message.Notice}
}
