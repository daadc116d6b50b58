package view

import (
	"cmp"
	"slices"
	"time"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/mailbox"
)

// DefaultHistory is how many messages a query returns unless it says otherwise.
const DefaultHistory = 50

// A Query selects messages. The zero value asks for the latest 50 of the whole mesh.
type Query struct {
	// Agent keeps to what one name sent and received.
	Agent string
	// ReceivedOnly leaves out what Agent sent.
	ReceivedOnly bool
	// WithAsks adds the prompts and answers of asks.
	WithAsks bool
	// OldestFirst starts at the beginning of Agent's log, which must be given.
	// Before and NextBefore then lead to newer entries.
	OldestFirst bool
	Limit       int
	// Before is the NextBefore of an earlier page, or the id of a message.
	Before string
	// Jump finds the place of an id in Before by bisection. That is quick however far back it lies,
	// and passes over older messages that were stored much later, as when a link was down.
	Jump bool
	// Thread is the id of any message in an exchange.
	Thread string
	// Search is text that the message must contain, in any letter case.
	Search string
	// Words are more such texts, in any order.
	Words []string
	// Since leaves out older messages.
	Since time.Time
	// Fits is asked about each entry in turn. The first one it declines ends the page.
	Fits func(Entry) bool
}

// A Page is part of the history, newest first.
type Page struct {
	Entries []Entry
	// NextBefore leads to the older entries, if there are any.
	NextBefore string
	// Skipped has one sentence for each log that could not be read, with its file and the remedy.
	Skipped []string
}

// History merges the logs by id, each keeping its own order, and returns each
// message once. It consumes nothing.
func (f Folder) History(query Query) (Page, error) {
	p := &pager{lookup: f.newLookup(), query: query, shown: map[string]bool{}}
	defer p.Close()
	names, err := p.logsToRead()
	if err != nil {
		return Page{}, err
	}
	at, err := p.parseCursor(query.Before)
	if err != nil {
		return Page{}, err
	}
	at.isJump = query.Jump
	p.filter, err = p.newFilter(query)
	if err != nil {
		return Page{}, err
	}

	if query.OldestFirst {
		err = p.readForward(names[0], at)
	} else {
		p.mergeBackward(names, at)
	}
	for _, skipped := range p.Errors() {
		p.page.Skipped = append(p.page.Skipped, skipped.Error())
	}
	return p.page, err
}

// A pager makes one page.
type pager struct {
	lookup
	query  Query
	filter filter

	page  Page
	shown map[string]bool
}

func (p *pager) logsToRead() ([]string, error) {
	if p.query.Agent == "" && p.query.OldestFirst {
		return nil, fault.Refuse("only one agent's history can be read oldest first: name the agent")
	}
	if p.query.Agent == "" {
		return p.folder.Mail.Names()
	}
	name, err := p.folder.Known(p.query.Agent)
	if err != nil {
		return nil, err
	}
	// With one log, there would be nothing to show beside the error.
	_, err = p.folder.Mail.Size(name)
	return []string{name}, err
}

// mergeBackward fills the page, each time from the log whose next message is the newest.
func (p *pager) mergeBackward(names []string, at cursor) {
	all := make([]*logIterator, len(names))
	for i, name := range names {
		all[i] = newLogIterator(p.LogSet, name, at, p.filter)
	}
	live := slices.DeleteFunc(queue(slices.Clone(all)), func(it *logIterator) bool { return it.done })
	slices.SortFunc(live, byHead)
	lowestID := at.id
	for len(live) > 0 {
		live.passCopiesOfTop()
		top := live.top()
		if !p.isRepeat(top.name, top.head) && !p.add(top.name, top.wholeHead()) {
			p.page.NextBefore = cursorAt(lowestID, all).String()
			return
		}
		if lowestID == "" || top.head.ID < lowestID {
			lowestID = top.head.ID
		}
		live.advance(len(live) - 1)
	}
}

// readForward fills the page with what follows the cursor's message in one log.
func (p *pager) readForward(name string, at cursor) error {
	// This log is opened apart from the set, which may close its logs while an entry is looked up.
	log, err := p.folder.Mail.Open(name)
	if err != nil {
		return err
	}
	defer log.Close()
	var after mailbox.Record
	if at.id != "" {
		var found bool
		after, found = p.Find(name, at.id, mailbox.AnyKind)
		if !found {
			return fault.Refuse("%s has no message %s: go on from one that was listed, or leave it out", name, at.id)
		}
		p.shown[at.id] = true
	}
	for r := range mailbox.Parsed(log.Forward(after.End, log.Size(), p.filter.sieve), mailbox.ParseRecord) {
		if !p.filter.matches(r) || p.isRepeat(name, r) {
			continue
		}
		if !p.add(name, r) {
			p.page.NextBefore = after.ID
			break
		}
		after = r
	}
	return log.Err()
}

// isRepeat tells a copy of a message for which another copy stands.
func (p *pager) isRepeat(name string, r mailbox.Record) bool {
	switch {
	case p.shown[r.ID]:
		return true
	case p.query.Agent == "":
		return p.isShownElsewhere(name, r)
	case r.IsSentToSelf(name):
		_, received := p.Find(name, r.ID, mailbox.KindReceived)
		return received
	}
	return false
}

// add reports false if the page is full.
func (p *pager) add(name string, r mailbox.Record) bool {
	if len(p.page.Entries) >= cmp.Or(p.query.Limit, DefaultHistory) {
		return false
	}
	entry := p.entry(name, r)
	if p.query.Fits != nil && !p.query.Fits(entry) {
		return false
	}
	p.page.Entries = append(p.page.Entries, entry)
	p.shown[r.ID] = true
	return true
}
