package mesh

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
// of the process that stores the message or holds the blocked agent's session.
type Alert struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	Text string `json:"text"`
	// ID is the message's. It is empty for AlertBlocked.
	ID string `json:"id"`
	// ExpectReply and Notice are those of the message.
	ExpectReply bool   `json:"expect_reply,omitempty"`
	Notice      string `json:"notice,omitempty"`

	// Only [Mesh.DeliverAlerts] sets these. Count is how many were folded into this one, and Repeat says that the person was told before.
	Count  int  `json:"count,omitempty"`
	Repeat bool `json:"repeat,omitempty"`

	// isJoined says that Text has the sentences of several notices.
	isJoined bool
}

// IsUrgent tells a question, a dialog or a stall.
func (a Alert) IsUrgent() bool {
	return a.ExpectReply || a.Kind == AlertBlocked || a.Kind == AlertStalled
}

// alertOfMail follows the storing of a received copy in the named log.
func (m *Mesh) alertOfMail(name string, message Message) {
	if name == Human && !message.Quiet {
		m.options.OnAlert(m.mailAlert(message))
	}
}

func (m *Mesh) mailAlert(message Message) Alert {
	return Alert{Kind: AlertMessage, From: message.From, Text: m.mail.Redactions().Clean(message).Text, ID: message.ID, ExpectReply: message.ExpectReply, Notice: message.Notice}
}
