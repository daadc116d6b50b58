package mesh

import (
	"cmp"

	"earshot/mesh/internal/agent"
	"earshot/mesh/internal/ident"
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
	// With WillWake it says when an agent that is already working hears of the message.
	Why string `json:"why,omitempty"`
	// Activity is what it was doing, if that is known.
	Activity Activity `json:"activity,omitempty"`
	// Project is set if it works in another project than the sender.
	Project string `json:"project,omitempty"`
	// Error says why the status is Failed.
	Error string `json:"error,omitempty"`
}

// predictAll says what a message that has just been stored will do. It changes nothing.
func (m *Mesh) predictAll(deliveries []delivery, out *outgoing) []Recipient {
	pauses := m.profiles.Pauses()
	recipients := make([]Recipient, len(deliveries))
	for i := range deliveries {
		d := &deliveries[i]
		reach := d.profile.Reach(d.name, pauses, m.now()).From(out.sent.From)
		status, why := m.predictStatus(d, reach, out)
		recipients[i] = Recipient{Name: d.name, Status: status, Why: why, Activity: reach.Report.Activity, Project: d.project}
	}
	return recipients
}

func (m *Mesh) predictStatus(d *delivery, reach agent.Reach, out *outgoing) (status Status, why string) {
	local, machine := ident.Split(d.name)
	isWorking := reach.Report.Activity == Working
	switch {
	case d.wasWaiting && isWorking:
		return WillWake, "Its turn is waiting for mail, and gets this at once."
	case d.wasWaiting:
		return WillWake, ""
	case local == Human && (machine == "" || m.replica().Machines()[machine]):
		return NextCall, ""
	case local == Human, reach.Obstacle == agent.Offline:
		return Offline, ""
	case reach.Obstacle == agent.NeverJoined:
		return NeverJoined, ""
	case reach.Obstacle == agent.Muted:
		return Held, ""
	case out.sent.Quiet:
		return NextCall, ""
	case reach.Obstacle != agent.NoObstacle:
		return NextCall, reach.Why
	}
	if why := m.whySilent(d, out); why != "" {
		return NextCall, why
	}
	if isWorking {
		return WillWake, "It is in a turn, and hears of this during that turn or right after it."
	}
	return WillWake, ""
}

// whySilent judges a message as its recipient's session will.
func (m *Mesh) whySilent(d *delivery, out *outgoing) string {
	message := out.messageFor(d.name)
	mail := mailForRules(message, out.answersRequestOf(d.name))
	if mail.MayBeEcho() {
		log, err := m.mail.Open(d.name)
		if err != nil {
			return err.Error()
		}
		defer log.Close()
		mail.SaidBefore = log.SaidBefore(message, d.start)
	}
	return mail.WhySilent()
}

// WhyNotWakeable says, in a sentence or two, why the person's mail would not start a turn of the
// named agent now. It is "" if that would. The name must come from [ParseName].
func (m *Mesh) WhyNotWakeable(name string) string {
	reach := m.reach(name).From(Human)
	if reach.IsWaiting || reach.Obstacle == agent.NoObstacle {
		return ""
	}
	return cmp.Or(reach.Why, "It has no bell.")
}
