package mesh

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"earshot/internal/stack"
	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A delivery is one recipient's copy of a message on its way to the disk.
type delivery struct {
	name string
	// project is set if the recipient works in another than the sender.
	project string
	// profile and wasWaiting are from before the copy was written, which may end the very wait that the receipt should report.
	profile    *presence.Profile
	wasWaiting bool
	// start is where the copy lies in the recipient's log.
	start int64
	err   error
}

// storeCopies writes every received copy, then the sent one, and syncs the received.
// It fails only if no recipient has the message.
func (m *Mesh) storeCopies(out *outgoing) ([]Recipient, error) {
	if err := m.checkFormats(out.names); err != nil {
		return nil, err
	}
	sent := &out.sent
	if sent.ExpectReply {
		if err := m.mail.NoteAsking(sent.Message, sent.Asked); err != nil {
			return nil, err
		}
		m.watchOver(sent.From) // before any recipient has it, so that no kill leaves a request unwatched
	}
	deliveries := m.appendReceived(out)
	sent.Recipients = succeeded(deliveries)
	if len(sent.Recipients) == 0 {
		if sent.ExpectReply {
			m.report.Note("closing a request that reached nobody", m.mail.NoteAsking(sent.Message, nil))
		}
		return nil, deliveries[0].err
	}

	sent.ToProjects = projectsOf(deliveries)
	sent.Asked = slices.DeleteFunc(sent.Asked, func(name string) bool { return !slices.Contains(sent.Recipients, name) })

	// The received copies are valid without the sent one, which is written while the disk takes them.
	var recipients []Recipient
	m.syncAll(deliveries, func() {
		out.sentErr = m.storeSent(*sent, out.since)
		m.report.Note("storing the sender's copy", out.sentErr)
		recipients = m.predictAll(deliveries, out)
	})
	if len(succeeded(deliveries)) == 0 {
		return nil, deliveries[0].err
	}

	for i, d := range deliveries {
		if d.err != nil {
			recipients[i] = Recipient{Name: d.name, Status: Failed, Error: d.err.Error()}
			continue
		}
		m.afterMail(d.name, out.messageFor(d.name))
	}
	return recipients, nil
}

// storeSent appends the sent copy to a log that was since bytes long when the send began.
func (m *Mesh) storeSent(sent mailbox.Record, since int64) error {
	err := m.mail.Append(sent.From, func(log *mailbox.Log) ([]byte, error) {
		if sent.ExpectReply {
			sent.Late = max(0, log.Size()-since)
		}
		return m.mail.Redactions().Encode(sent), nil
	})
	if !sent.ExpectReply {
		return err
	}
	return errors.Join(err, m.mail.Sync(sent.From)) // by its own log the asker knows to watch for an answer
}

// checkFormats refuses the whole send if one of several logs is too new to write to.
func (m *Mesh) checkFormats(names []string) error {
	if len(names) == 1 {
		return nil // the append itself will tell
	}
	for _, name := range names {
		if _, err := m.mail.Size(name); errors.Is(err, mailbox.ErrNewerFormat) {
			return err
		}
	}
	return nil
}

func (m *Mesh) appendReceived(out *outgoing) []delivery {
	deliveries := make([]delivery, len(out.names))
	for i, name := range out.names {
		deliveries[i].name = name
	}
	first := ""
	for i, name := range out.names {
		d := &deliveries[i]
		p := out.firstProfile
		if i > 0 || p == nil {
			p = m.profiles.Profile(name)
		}
		d.profile = p
		d.wasWaiting = p.Waiting(m.now()) && p.Wait.EndsFor(out.sent.From, out.sent.Quiet)
		if !p.Project.Is(out.project) {
			d.project = p.Project.Name
		}
		isStored := slices.Contains(out.storedFor, name)
		if (p.Forgotten || p.OnlyNamed) && !isStored {
			m.putBackOnRoster(name)
		}
		received := mailbox.Record{Kind: mailbox.KindReceived, Message: out.messageFor(name), First: first, Key: out.sent.Key}
		received.ToProjects = projectsOf(deliveries[i : i+1])
		if _, machine := ident.Split(name); machine != "" && len(out.names) > 1 {
			received.Recipients = recipientsOn(machine, deliveries)
		}
		if !isStored {
			m.beforeMail(name, received.Message)
			d.err = m.mail.Append(name, func(log *mailbox.Log) ([]byte, error) {
				d.start = log.Size()
				if i == 0 && !received.OneShot && out.storedFor == nil {
					return logs.Encode(received), nil // nobody knows its id yet, so it cannot have been redacted
				}
				return m.mail.Redactions().Encode(received), nil
			})
		}
		if d.err == nil && first == "" {
			first = name
		}
	}
	return deliveries
}

// recipientsOn lists the recipients on one machine. The far side needs them to
// show the message once, and cannot wait for the sent copy.
func recipientsOn(machine string, deliveries []delivery) []string {
	return slices.DeleteFunc(succeeded(deliveries), func(name string) bool {
		_, at := ident.Split(name)
		return at != machine
	})
}

// projectsOf lists the recipients' projects, other than the sender's.
func projectsOf(deliveries []delivery) (projects []string) {
	for _, d := range deliveries {
		if d.project != "" && !slices.Contains(projects, d.project) {
			projects = append(projects, d.project)
		}
	}
	return projects
}

// succeeded lists the recipients whose copy has not failed so far.
func succeeded(deliveries []delivery) (names []string) {
	for _, d := range deliveries {
		if d.err == nil {
			names = append(names, d.name)
		}
	}
	return names
}

func (m *Mesh) putBackOnRoster(name string) {
	err := m.profiles.Update(name, func(p *presence.Profile) error {
		p.Forgotten = false
		p.OnlyNamed = false
		return nil
	})
	m.report.Note("putting "+name+" back on the roster", err)
}

// syncAll syncs many logs at a time, so that the disk can take them together.
func (m *Mesh) syncAll(deliveries []delivery, meanwhile func()) {
	sync := func(d *delivery) {
		if d.err == nil {
			d.err = m.mail.Sync(d.name)
		}
	}
	var others errgroup.Group
	others.SetLimit(16)
	others.Go(func() error {
		stack.Grow()
		meanwhile()
		return nil
	})
	for i := 1; i < len(deliveries); i++ {
		others.Go(func() error {
			sync(&deliveries[i])
			return nil // each recipient has an outcome of its own
		})
	}
	sync(&deliveries[0]) // here, so that the slowest step of a send waits for no thread to wake
	_ = others.Wait()
}
