package mesh

import (
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// A Try lets a sender that got no answer send again, and have its message arrive once.
// Two tries with one key must not run at the same time.
type Try struct {
	// Key is the same in all tries of one message, and in no other.
	Key string `json:"key"`
	// IsRepeat is set in all but the first.
	IsRepeat bool `json:"repeat"`
}

func (t Try) check() error {
	if t.Key != "" && !ident.ValidID(t.Key) {
		return fault.Refuse("%s is no key: use up to 64 letters and digits", fault.Quote(t.Key))
	}
	return nil
}

// earlierCopy returns what another try has stored in a log.
func earlierCopy[R any](m *Mesh, name string, try Try, parse func(logs.Line) (R, bool)) (stored R, found bool, err error) {
	if try.Key == "" {
		return stored, false, nil
	}
	log, err := m.mail.Open(name)
	if err != nil {
		return stored, false, err
	}
	defer log.Close()
	// A first try that was held up can come just after its repeat, so it looks only at the log's end.
	from := max(0, log.Size()-2*mailbox.MaxText)
	if try.IsRepeat {
		from = 0
	}
	withKey := log.Backward(from, log.Size(), logs.Containing(`"key":"`+try.Key+`"`))
	stored, found = mailbox.FirstOf(mailbox.Parsed(withKey, parse))
	return stored, found, log.Err()
}

// earlierReceipt returns the receipt of a try that got as far as the sent copy, which is written last.
// Its recipients have no status.
func (m *Mesh) earlierReceipt(from string, try Try) (Receipt, bool, error) {
	if err := try.check(); err != nil {
		return Receipt{}, false, err
	}
	sent, found, err := earlierCopy(m, from, try, func(line logs.Line) (mailbox.Record, bool) {
		r, ok := mailbox.ParseRecord(line)
		return r, ok && r.Kind == mailbox.KindSent
	})
	receipt := Receipt{ID: sent.ID}
	for _, name := range sent.Recipients {
		receipt.Recipients = append(receipt.Recipients, Recipient{Name: name})
	}
	return receipt, found, err
}

// resume makes a message the rest of an earlier try, if that ended between its copies.
func (m *Mesh) resume(out *outgoing, try Try) error {
	out.sent.Key = try.Key
	if !try.IsRepeat {
		return nil
	}
	// The address may mean others by now, as when a recipient has been forgotten.
	names, err := m.mail.Names()
	if err != nil {
		return err
	}
	for _, name := range names {
		// Only a recipient could get it twice, so the end of any other log will do.
		isRecipient := slices.Contains(out.names, name)
		received, found, err := earlierCopy(m, name, Try{Key: try.Key, IsRepeat: isRecipient}, mailbox.ParseReceived)
		if err != nil && isRecipient {
			return err
		}
		if found {
			out.keep(name, received)
		}
	}
	return nil
}

// keep takes in a copy that an earlier try has stored.
func (out *outgoing) keep(name string, received mailbox.Record) {
	if received.ExpectReply && !slices.Contains(out.sent.Asked, name) {
		out.sent.Asked = append(out.sent.Asked, name)
	}
	received.ExpectReply = out.sent.ExpectReply // this recipient may not have been asked
	out.sent.Message = received.Message
	out.storedFor = append(out.storedFor, name)
	switch {
	case received.First == "": // the other copies must name the same first recipient
		out.names = slices.Insert(slices.DeleteFunc(out.names, func(other string) bool { return other == name }), 0, name)
		out.firstProfile = nil
	case !slices.Contains(out.names, name):
		out.names = append(out.names, name)
	}
}
