package replica

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// An inboundLine is a checked line of a parcel, as this folder will hold it.
type inboundLine struct {
	id, from string
	// Either ping is set, or received. sent is for the sender's log, if it goes with this line.
	ping           []byte
	received, sent *mailbox.Record
}

func (line inboundLine) encode(redactions mailbox.Redactions) []byte {
	if line.received == nil {
		return line.ping
	}
	return redactions.Encode(*line.received)
}

// checkLine checks a line for the named log as a local send or ping would be,
// and keeps only the fields that it knows.
func checkLine(machine, name string, text []byte) (inboundLine, error) {
	if name == ident.Changes {
		return checkPing(machine, logs.Line{Text: text})
	}
	return checkMessage(machine, name, logs.Line{Text: text})
}

func checkMessage(machine, name string, line logs.Line) (inboundLine, error) {
	r, ok := mailbox.ParseReceived(line)
	if !ok || mail.IsAskersNotice(r.Notice) {
		return inboundLine{}, fault.Refuse("it is not a message, or a name or an id in it is not valid")
	}
	if err := cmp.Or(localize(machine, &r.From, &r.Time), mailbox.CheckText(r.Text)); err != nil {
		return inboundLine{}, err
	}

	checked := inboundLine{id: r.ID, from: r.From, received: &mailbox.Record{Kind: mailbox.KindReceived, Message: r.Message}}
	recipients := localRecipients(r.Recipients, name)
	if recipients[0] == name {
		checked.sent = &mailbox.Record{Kind: mailbox.KindSent, Message: r.Message, Recipients: recipients}
	} else {
		checked.received.First = recipients[0]
	}
	return checked, nil
}

// localRecipients returns a message's recipients by the names that they have here. The list includes name.
func localRecipients(listed []string, name string) (names []string) {
	for _, recipient := range listed[:min(len(listed), mailbox.MaxCount)] {
		local, _ := ident.Split(recipient)
		names = append(names, local)
	}
	if !slices.Contains(names, name) {
		return []string{name}
	}
	return names
}

func checkPing(machine string, line logs.Line) (inboundLine, error) {
	r, ok := mailbox.ParsePing(line)
	if !ok || len(r.Repository) > mailbox.MaxAddress {
		return inboundLine{}, fault.Refuse("it is not a ping, or a field of it is not valid")
	}
	if err := localize(machine, &r.From, &r.Time); err != nil {
		return inboundLine{}, err
	}
	// A repository without a remote goes by its path, which means nothing on another machine.
	if strings.HasPrefix(r.Repository, "/") || strings.Contains(r.Repository, `\`) {
		r.Repository = machine + ":" + r.Repository
	}
	return inboundLine{id: r.ID, from: r.From, ping: logs.Encode(r)}, nil
}

// localize gives a line's sender and time the form that they have here, or refuses them.
func localize(machine string, from *string, when *time.Time) (err error) {
	*from, err = remoteName(*from, machine)
	*when = when.UTC()
	if err == nil && (when.Year() < 1 || when.Year() > 9999) { // which JSON cannot write
		return fault.Refuse("its time is out of range")
	}
	return err
}

// remoteName is the only way in for a name from the network. The machine is the
// one that it came from, so nobody can pass for a local agent or a third machine's.
func remoteName(written, machine string) (string, error) {
	name, err := parseBareName(written)
	if err != nil {
		return "", err
	}
	return ident.ParseName(name + "@" + machine)
}

// parseBareName accepts the name, without a machine, of someone who can send and receive.
func parseBareName(written string) (string, error) {
	name, err := ident.ParseName(written)
	if err == nil && (ident.IsRemote(name) || name == ident.Changes || ident.MeansEveryone(name)) {
		return "", fault.Refuse("a machine may only speak of its own agents, by their bare names, and %s is none", fault.Quote(written))
	}
	return name, err
}
