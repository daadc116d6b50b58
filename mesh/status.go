package mesh

import (
	"earshot/mesh/internal/ident"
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
		activity := d.profile.CurrentActivity(m.now())
		status, why := m.predictStatus(d, activity, out, pauses)
		recipients[i] = Recipient{Name: d.name, Status: status, Why: why, Activity: Activity(activity.State), Project: d.project}
	}
	return recipients
}

func (m *Mesh) predictStatus(d *delivery, activity presence.Activity, out *outgoing, pauses presence.Pauses) (status Status, why string) {
	now := m.now()
	p := d.profile
	local, machine := ident.Split(d.name)
	switch {
	case d.wasWaiting:
		return WillWake, ""
	case local == Human && (machine == "" || m.replica().Machines()[machine]):
		return NextCall, ""
	case local == Human:
		return Offline, ""
	case !p.Joined:
		return NeverJoined, ""
	case !p.Online(now):
		return Offline, ""
	case p.WhyMuted(d.name, pauses, now) != "":
		return Held, ""
	case !p.HasOwner() || out.sent.Quiet:
		return NextCall, ""
	case p.Owner.Wake == "":
		return NextCall, p.Owner.WakeNote
	}
	if why := m.whyNoBell(d, activity, out); why != "" {
		return NextCall, why
	}
	return WillWake, ""
}

// whyNoBell says why a message will not ring an agent's bell now, or is "" if it will.
func (m *Mesh) whyNoBell(d *delivery, activity presence.Activity, out *outgoing) string {
	if Activity(activity.State) == Blocked {
		return "It " + describeBlocked(activity.Unsure) + ", and gets this once the person has answered that."
	}
	if why := d.profile.Owner.WhyUnrung(out.sent.From, m.now()); why != "" {
		return why
	}
	log, err := m.mail.Open(d.name)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	return whySilent(log, d.start, out.messageFor(d.name), out.answersRequestOf(d.name))
}

func describeBlocked(unsure bool) string {
	if unsure {
		return "may be blocked on a dialog"
	}
	return "is blocked on a dialog"
}
