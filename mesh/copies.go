package mesh

import (
	"errors"
	"slices"
	"sync"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A delivery is one recipient's copy of a message on its way to the disk.
type delivery struct {
	Recipient
	err error
}

// storeCopies writes every received copy, then the sent one, and syncs the received.
// It fails only if no recipient has the message.
func (m *Mesh) storeCopies(sent mailbox.Record, names []string) ([]Recipient, error) {
	if err := m.checkFormats(names); err != nil {
		return nil, err
	}
	deliveries := m.appendReceived(sent.Message, names)
	sent.Recipients = succeeded(deliveries)
	if len(sent.Recipients) == 0 {
		return nil, deliveries[0].err
	}

	// The received copies are valid without the sent one, which is written while the disk takes them.
	var writing sync.WaitGroup
	writing.Go(func() {
		m.report.Note("storing the sender's copy", m.mail.AppendLines(sent.From, logs.Encode(sent)))
	})
	m.syncAll(deliveries)
	writing.Wait()
	if len(succeeded(deliveries)) == 0 {
		return nil, deliveries[0].err
	}

	recipients := make([]Recipient, len(deliveries))
	for i, d := range deliveries {
		recipients[i] = d.Recipient
		if d.err != nil {
			recipients[i] = Recipient{Name: d.Name, Status: Failed, Error: d.err.Error()}
		}
	}
	return recipients, nil
}

// checkFormats refuses the whole send if one of several logs is too new to write to.
func (m *Mesh) checkFormats(names []string) error {
	if len(names) == 1 {
		return nil // the append itself will tell
	}
	for _, name := range names {
		if _, err := m.logSize(name); errors.Is(err, mailbox.ErrNewerFormat) {
			return err
		}
	}
	return nil
}

func (m *Mesh) appendReceived(message mailbox.Message, names []string) []delivery {
	deliveries := make([]delivery, len(names))
	for i, name := range names {
		deliveries[i].Name = name
	}
	pauses := m.profiles.Pauses()
	received := mailbox.Record{Kind: mailbox.KindReceived, Message: message}
	line := logs.Encode(received)
	for i, name := range names {
		d := &deliveries[i]
		p := m.profiles.Profile(name)
		// The status comes first: the copy may end the very wait that it should report.
		d.Status, d.Why = m.predict(name, p, message, pauses)
		if p.Forgotten {
			m.putBackOnRoster(name)
		}
		if _, machine := ident.Split(name); machine != "" && len(names) > 1 {
			d.err = m.mail.AppendLines(name, remoteCopy(received, machine, deliveries))
		} else {
			d.err = m.mail.AppendLines(name, line)
		}
		if d.err == nil && received.First == "" && len(names) > 1 {
			received.First = name
			line = logs.Encode(received)
		}
	}
	return deliveries
}

// remoteCopy lists the recipients on its machine. The far side needs them to
// show the message once, and cannot wait for the sent copy.
func remoteCopy(received mailbox.Record, machine string, deliveries []delivery) []byte {
	received.Recipients = slices.DeleteFunc(succeeded(deliveries), func(name string) bool {
		_, at := ident.Split(name)
		return at != machine
	})
	return logs.Encode(received)
}

// succeeded lists the recipients whose copy has not failed so far.
func succeeded(deliveries []delivery) (names []string) {
	for _, d := range deliveries {
		if d.err == nil {
			names = append(names, d.Name)
		}
	}
	return names
}

func (m *Mesh) putBackOnRoster(name string) {
	err := m.profiles.Update(name, func(p *presence.Profile) error {
		p.Forgotten = false
		return nil
	})
	m.report.Note("putting "+name+" back on the roster", err)
}

// syncAll syncs many logs at a time, so that the disk can take them together.
func (m *Mesh) syncAll(deliveries []delivery) {
	const workers = 16
	work := func(worker int) {
		for i := worker; i < len(deliveries); i += workers {
			if d := &deliveries[i]; d.err == nil {
				d.err = m.mail.Sync(d.Name)
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(workers, len(deliveries)); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
}
