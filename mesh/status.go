package mesh

import (
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
)

// A Status says when a recipient will see a message, as of the moment of sending.
type Status string

// The statuses. The message is stored in all cases but Failed.
const (
	WillWake    Status = "will_wake"    // it is waiting, or its bell starts a turn with no help from the person
	NextCall    Status = "next_call"    // it is online, and gets the message with its next tool call
	Held        Status = "held"         // its bell is paused or over its budget
	Offline     Status = "offline"      // it gets the message when it is back
	NeverJoined Status = "never_joined" // it gets the message if it joins
	Failed      Status = "failed"
)

// Online reports whether the recipient could answer soon.
func (s Status) Online() bool { return s == WillWake || s == NextCall || s == Held }

// A Recipient is the outcome of a send for one name.
type Recipient struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Why says, with NextCall, why a bell that the sender might count on will not start a turn.
	Why string `json:"why,omitempty"`
	// Error says why the status is Failed.
	Error string `json:"error,omitempty"`
}

// predict says what a message that is about to be stored will do. It changes nothing.
func (m *Mesh) predict(name string, p *presence.Profile, message mailbox.Message, pauses presence.Pauses) (status Status, why string) {
	now := m.now()
	local, machine := ident.Split(name)
	switch {
	case p.Waiting(now) && p.Wait.EndsFor(message.From, message.Quiet):
		return WillWake, ""
	case local == Human && (machine == "" || m.replica().Machines()[machine]):
		return NextCall, ""
	case local == Human:
		return Offline, ""
	case !p.Joined:
		return NeverJoined, ""
	case !p.Online(now):
		return Offline, ""
	case p.WhyMuted(name, pauses, now) != "":
		return Held, ""
	case !p.HasOwner() || message.Quiet:
		return NextCall, ""
	case p.Owner.Wake == "":
		return NextCall, p.Owner.WakeNote
	}
	if why := m.whyNoBell(name, p.Owner.Bell, message); why != "" {
		return NextCall, why
	}
	return WillWake, ""
}

// whyNoBell says why a message will not ring an agent's bell now, or is "" if it will.
func (m *Mesh) whyNoBell(name string, bell presence.Bell, message mailbox.Message) string {
	if why := bell.WhyUnrung(message.From, m.now()); why != "" {
		return why
	}
	log, err := m.mail.Open(name)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	return whySilent(log, log.Size(), message)
}
