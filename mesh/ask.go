package mesh

import (
	"cmp"
	"errors"
	"strings"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// An ask is a prompt for a read-only run of an agent CLI. This package starts no
// CLI. It tells which session a run can start from, and notes the prompt and the
// answer in the asker's log, where viewers show them. They are nobody's mail.

// A Conversation is what an ask is put to. A new one has only CLI.
type Conversation struct {
	// ID is set once it has been kept. It is the id of its first answer.
	ID string `json:"id"`
	// Agent names the agent whose session it is, or was forked from.
	Agent string `json:"agent,omitempty"`

	CLI string `json:"cli"`
	// Session is the CLI's own id for it.
	Session string `json:"session"`
	Cwd     string `json:"cwd,omitempty"`
	Model   string `json:"model,omitempty"`

	// thread is the id of a kept conversation's first prompt.
	thread string
}

// ConversationOf returns the current or last session of the local agent that someone in a project means by a name.
func (m *Mesh) ConversationOf(from Project, written string) (Conversation, error) {
	name, err := ParseName(written)
	if err != nil {
		return Conversation{}, err
	}
	name, err = m.whois(m.meantFrom(from, name))
	if err != nil {
		return Conversation{}, err
	}
	name, err = m.Known(Project{}, name)
	if err != nil {
		return Conversation{}, err
	}
	switch {
	case ident.IsRemote(name):
		return Conversation{}, fault.Refuse("%s is on another machine, and only local agents can be forked: send it a message instead", name)
	case !ident.IsAgent(name):
		return Conversation{}, fault.Refuse("%s is no agent, and has no session to fork: agents lists the names", name)
	case m.profiles.Profile(name).OnlyNamed:
		// The person may have opened it for something that is no other agent's business.
		return Conversation{}, fault.Refuse("%s was only named, and cannot be forked until it has had mail or made an earshot call: send it a message instead", name)
	}
	last := m.LastSession(name)
	return Conversation{Agent: name, CLI: last.CLI, Session: last.Resume, Cwd: last.Cwd}, nil
}

// ErrUnconfirmed comes with a conversation that only a log describes, as earlier versions kept them.
// Anyone may have written that: show it to the person, and pass what they confirm to [Mesh.Confirm].
var ErrUnconfirmed = errors.New("the conversation is not in the private state")

// Confirm lets a conversation go on as it is given.
func (m *Mesh) Confirm(c Conversation) error { return m.private.Write(conversationRecords, c.ID, c) }

// KeptConversation returns the conversation with an id that [Ask.Keep] gave.
func (m *Mesh) KeptConversation(id string) (Conversation, error) {
	l := m.mail.LogSet()
	defer l.Close()
	_, r, err := l.Locate(id)
	if errs := l.Errors(); err != nil && len(errs) > 0 {
		return Conversation{}, err
	}
	kept := Conversation{thread: r.Thread}
	isAsk := err == nil && r.Kind == mailbox.KindAsk
	if isAsk && m.private.Read(conversationRecords, r.ID, &kept) == nil {
		return kept, nil
	}
	if !isAsk || r.Kept == nil {
		return Conversation{}, fault.Refuse("there is no conversation %s: pass the one that an ask with keep (--keep) returned", fault.Quote(strings.TrimSpace(id)))
	}
	kept = Conversation{ID: r.ID, CLI: r.Kept.CLI, Session: r.Kept.Session, Cwd: r.Kept.Cwd, Model: r.Kept.Model, thread: r.Thread}
	if r.Fork {
		kept.Agent = r.From
	}
	return kept, ErrUnconfirmed
}

// An Ask is one prompt that waits for its answer.
type Ask struct {
	mesh   *Mesh
	prompt mailbox.Record
}

// NewAsk checks an ask, and stores nothing yet. The asker need not have joined.
func (m *Mesh) NewAsk(asker string, project Project, of Conversation, prompt string) (*Ask, error) {
	asker, err := ParseName(asker)
	if err != nil {
		return nil, err
	}
	to, err := ParseName(cmp.Or(of.Agent, of.CLI))
	if err != nil {
		return nil, err
	}
	if err := mailbox.CheckText(prompt); err != nil {
		return nil, err
	}
	message := Message{From: asker, To: to, Text: prompt, ReplyTo: of.ID, Thread: of.thread, Project: project.Name}
	message.ID, message.Time = m.stamp()
	return &Ask{mesh: m, prompt: mailbox.Record{Kind: mailbox.KindAsk, Message: message, Fork: of.Agent != ""}}, nil
}

// Begin stores the prompt.
func (a *Ask) Begin() error { return a.mesh.mail.AppendLines(a.prompt.From, logs.Encode(a.prompt)) }

// Fail stores why there is no answer.
func (a *Ask) Fail(cause error) error {
	_, err := a.End(mailbox.NoticePrefix + " No answer: " + strings.ToValidUTF8(cause.Error(), ""))
	return err
}

// Keep is [Ask.End] for an answer whose conversation can go on, under the id that it returns.
func (a *Ask) Keep(answer string, c Conversation) (id string, err error) {
	c.ID, err = a.End(answer)
	if err != nil {
		return "", err
	}
	if a.prompt.Fork {
		c.Agent = a.prompt.To
	}
	if err := a.mesh.Confirm(c); err != nil {
		return "", err
	}
	return c.ID, a.mesh.mail.Sync(a.prompt.From)
}

// End stores the answer, and returns its id.
func (a *Ask) End(text string) (id string, err error) {
	if err := mailbox.CheckText(text); err != nil {
		return "", err
	}
	prompt := a.prompt
	message := Message{
		From:    prompt.To,
		To:      prompt.From,
		Text:    text,
		ReplyTo: prompt.ID,
		Thread:  cmp.Or(prompt.Thread, prompt.ID),
		Project: prompt.Project,
	}
	message.ID, message.Time = a.mesh.stamp()
	answer := mailbox.Record{Kind: mailbox.KindAsk, Message: message, Fork: prompt.Fork}
	err = a.mesh.mail.Append(prompt.From, func(*mailbox.Log) ([]byte, error) {
		if a.mesh.mail.Redactions().Has(prompt.ID) {
			answer.Text = RedactedText // it may repeat the prompt
		}
		return logs.Encode(answer), nil
	})
	if err != nil {
		return "", err
	}
	return message.ID, nil
}
