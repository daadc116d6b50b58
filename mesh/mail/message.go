package mail

import "time"

// A Message is what one agent said to others. Its JSON form is the one that
// logs hold and tool results carry.
type Message struct {
	// A new field also goes into mesh.Draft, if a sender sets it.
	// Terminals show only what cmd/internal/render prints.

	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	// To is the address as the sender wrote it: a name, a list, a group or "*".
	To   string `json:"to"`
	Text string `json:"text"`

	// ReplyTo is the id of the message that this one answers.
	ReplyTo string `json:"reply_to,omitempty"`
	// Thread is the id of the message that began the exchange.
	Thread string `json:"thread,omitempty"`
	// Quiet mail rings no bell.
	Quiet bool `json:"quiet,omitempty"`
	// OneShot marks the answer of a fresh run of the sender's CLI, which had
	// none of the real session's context.
	OneShot bool `json:"one_shot,omitempty"`

	// Project is the name of the repository in which it was sent, if there was one.
	Project string `json:"project,omitempty"`
	// ExpectReply makes it a request, which stays open until it is answered, withdrawn or a week old.
	ExpectReply bool `json:"expect_reply,omitempty"`
	// Due, on a request, is the seconds from Time within which the answer is expected.
	Due int `json:"due,omitempty"`
	// Closes has the request that a reply answers, and is empty if it answers none. It is nil
	// on other mail, and on a reply whose writer did not say: that closes by its place in the thread.
	Closes []string `json:"closes,omitzero"`
	// Failed marks an answer which says that the job failed.
	Failed bool `json:"failed,omitempty"`
	// Notice is one of the Notice constants, such as [NoticeIdle], if earshot wrote the message about the request in ReplyTo.
	Notice string `json:"notice,omitempty"`
}

// SeenFrom returns the message as a reader in a project is shown it: its Project only if that is another.
func (m Message) SeenFrom(reader Project) Message {
	if m.Project == reader.Name {
		m.Project = ""
	}
	return m
}

// A Ping is a short note that a shared contract moved. It wakes nobody.
type Ping struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	From    string    `json:"from"`
	Tag     string    `json:"tag"`
	Summary string    `json:"summary"`
	Project string    `json:"project"`
}
