package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

// A Job is a request to one recipient, open or closed.
type Job struct {
	OpenRequest
	Outcome
	// Stalled says why nobody works on it, also if that is dismissed. It follows the recipient's name, as in "has quit or died".
	Stalled string `json:"stalled,omitempty"`
}

// An Outcome says how a request stands with one recipient.
type Outcome struct {
	State RequestState `json:"state"`
	// Closed is when it was answered, withdrawn or lapsed.
	Closed time.Time `json:"closed,omitzero"`
	Answer *Answer   `json:"answer,omitempty"`
}

// An Answer is the message that closed a request.
type Answer struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	// Text is the first 200 bytes.
	Text string `json:"text"`
}

// RequestsSince lists, oldest first, the requests that a name made or owes or, for "", all: the open ones, and those that have
// closed from a time on, whenever they were made. The zero time lists none of those. Its cost follows the period, and not the age of the logs.
func (f Folder) RequestsSince(name string, since time.Time) ([]Job, error) {
	if name != "" {
		known, err := f.Known(name)
		if err != nil {
			return nil, err
		}
		name = known
	}
	recipients, err := f.Mail.Names()
	if err != nil {
		return nil, err
	}
	jobs := f.openJobs(recipients)
	if !since.IsZero() {
		jobs = slices.Insert(jobs, 0, f.closedSince(recipients, since)...)
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return name != "" && name != job.To && name != job.From })
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.To, b.To)) })
	// One that closed between the two looks is in both lists.
	return slices.CompactFunc(jobs, func(a, b Job) bool { return a.ID == b.ID && a.To == b.To }), nil
}

func (f Folder) openJobs(recipients []string) []Job {
	stalled := map[mail.Part]string{}
	for _, stall := range f.Profiles.Findings().Stalls {
		if !stall.IsOver {
			stalled[stall.Part] = stall.Why
		}
	}
	jobs := []Job{}
	for _, to := range recipients {
		owed, err := f.Owed(to)
		f.Report.Note("listing the requests to "+to, err)
		for _, request := range owed {
			jobs = append(jobs, Job{OpenRequest: request, Outcome: Outcome{State: RequestOpen}, Stalled: stalled[mail.Part{Request: request.ID, Recipient: to}]})
		}
	}
	return jobs
}

func (f Folder) closedSince(names []string, since time.Time) (jobs []Job) {
	l := f.newLookup()
	found := candidates{}
	for _, name := range names {
		found.collect(name, l.Log(name), since, f.Now())
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		for id, isCertain := range found[name] {
			job, isClosed := l.closedJob(name, id, isCertain)
			if isClosed && !job.Closed.Before(since) {
				jobs = append(jobs, job)
			}
		}
	}
	for _, err := range l.Errors() {
		f.Report.Note("listing the requests that have closed", err)
	}
	return jobs
}

// candidates has, for each recipient, the ids of the requests that may have closed. An id maps to false if it may be no request at all.
type candidates map[string]map[string]bool

func (c candidates) add(recipient, id string, isCertain bool) {
	if c[recipient] == nil {
		c[recipient] = map[string]bool{}
	}
	c[recipient][id] = c[recipient][id] || isCertain
}

// collect adds what one log's received mail tells of.
func (c candidates) collect(name string, log *mailbox.Log, since, now time.Time) {
	for r := range log.RequestsBetween(since.Add(-mailbox.RequestLife), now.Add(-mailbox.RequestLife)) {
		c.add(name, r.ID, true)
	}
	for r := range log.RepliesSince(since) {
		switch {
		case r.Notice == mail.NoticeWithdrawn && r.Quiet:
			c.add(name, r.ReplyTo, true)
		case r.Notice == mail.NoticeWithdrawn: // the asker's copy
			sent, _ := mailbox.FindNear(log, r.ReplyTo, mailbox.KindSent)
			for _, recipient := range sent.Asked {
				c.add(recipient, r.ReplyTo, true)
			}
		case r.Closes == nil && mailbox.Finishes(r.Message):
			c.add(r.From, r.ReplyTo, false)
			c.add(r.From, cmp.Or(r.Thread, r.ReplyTo), false)
		}
		for _, id := range r.Closes {
			c.add(r.From, id, true)
		}
	}
}

// closedJob describes a request that a name has received and no longer owes.
func (l lookup) closedJob(name, id string, isCertain bool) (Job, bool) {
	var r mailbox.Record
	if isCertain {
		r, _ = l.Find(name, id, mailbox.KindReceived)
	} else { // a miss must not cost a reading of the whole log
		r, _ = mailbox.FindNear(l.Log(name), id, mailbox.KindReceived)
	}
	if !r.ExpectReply || l.isOpen(name, id) {
		return Job{}, false
	}
	request := OpenRequest{ID: id, Time: r.Time, From: r.From, To: name, Read: !l.IsUnread(name, id), Text: mailbox.StartOfText(l.textOf(name, r))}
	return Job{OpenRequest: request, Outcome: l.endOf(name, r.AsRequest(r.From))}, true
}
