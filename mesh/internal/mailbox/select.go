package mailbox

import "earshot/mesh/mail"

// A Choice says which unread mail to take. The zero value takes it all.
type Choice struct {
	// From passes over the mail before this offset.
	From int64
	// Skip has the ids of the mail that is neither taken nor counted.
	Skip map[string]bool
	// Limit, if above zero, is the most messages to take.
	Limit int
	// Fits, if set, is asked about each message in turn. The first one that it declines ends the selection.
	Fits func(mail.Message) bool
}

// A Selection is unread mail, oldest first.
type Selection struct {
	Messages []mail.Message
	// IDs are those to mark once the mail is handed over: the messages', and once more for each exact repeat that was left out.
	IDs []string
	// End is the offset after the last of them.
	End int64
	// Remaining counts the unread mail that was left, up to MaxCount.
	Remaining int
	// Damaged counts the damaged lines that were passed over and that the agent
	// was not told of. They lie before DamageEnd: see [Store.MarkDamageRead].
	Damaged   int
	DamageEnd int64
}

// Select reads unread mail in one pass. It marks nothing.
func (s *Store) Select(name string, choice Choice) (Selection, error) {
	sel := selector{choice: choice, taken: map[string]int{}}
	// If a line has changed since it was indexed, the index is made again and the selection goes on.
	for range 2 {
		inbox, err := s.Inbox(name)
		if err != nil {
			return Selection{}, err
		}
		intact := sel.run(inbox)
		inbox.Close()
		if err := inbox.Log.Err(); err != nil {
			return Selection{}, err
		}
		if intact {
			break
		}
		s.DropIndex(name)
		sel.IDs = nil // the second run meets what was taken again, as repeats
	}
	return sel.Selection, nil
}

type selector struct {
	Selection
	choice Choice
	// taken has the place in Messages of each id.
	taken map[string]int
	// full is set once no more is taken, and leftAt is then where the first message lies that was left.
	full   bool
	leftAt int64
}

// run reports false if it met a line that is not what the index says.
func (sel *selector) run(inbox *Inbox) (intact bool) {
	ix := &inbox.index
	for _, e := range ix.Unread {
		if e.Start < sel.choice.From || sel.choice.Skip[e.ID] {
			continue
		}
		if _, taken := sel.taken[e.ID]; sel.full && !taken {
			sel.leave(e.Start)
			continue
		}
		r, ok := inbox.Record(e)
		if !ok {
			return false
		}
		sel.offer(inbox.Log, r)
	}
	for _, start := range ix.Damaged {
		sel.passDamage(start)
	}
	sel.runUnlisted(inbox)
	return true
}

// runUnlisted goes on through the part of a long backlog that the index does not list.
func (sel *selector) runUnlisted(inbox *Inbox) {
	if sel.Remaining == MaxCount {
		return
	}
	ix := &inbox.index
	for line := range inbox.unlistedLines(sel.choice.From, nil) {
		r, content := classify(line)
		if content == damagedLine && line.Start >= ix.DamageReadTo {
			sel.passDamage(line.Start)
		}
		if content == receivedLine && !ix.readUnscanned.has(r.ID) && !sel.choice.Skip[r.ID] {
			sel.offer(inbox.Log, r)
		}
		if sel.Remaining == MaxCount {
			return
		}
	}
}

func (sel *selector) offer(log *Log, r Record) {
	r.Text = log.TextOf(r.ID, r.Text, r.End)
	// Other programs may use one id for different messages.
	if at, taken := sel.taken[r.ID]; taken && sel.Messages[at].From == r.From && sel.Messages[at].Text == r.Text {
		sel.IDs = append(sel.IDs, r.ID)
		return
	}
	if sel.full || sel.choice.Fits != nil && !sel.choice.Fits(r.Message) {
		sel.leave(r.Start)
		return
	}
	sel.taken[r.ID] = len(sel.Messages)
	sel.Messages = append(sel.Messages, r.Message)
	sel.IDs = append(sel.IDs, r.ID)
	sel.End = r.End
	sel.full = len(sel.Messages) == sel.choice.Limit
}

func (sel *selector) leave(start int64) {
	if sel.Remaining == 0 {
		sel.leftAt = start
	}
	sel.full = true
	sel.Remaining = min(sel.Remaining+1, MaxCount)
}

// passDamage counts a damaged line, unless it lies among the mail that is left for later.
func (sel *selector) passDamage(start int64) {
	if start < sel.choice.From || sel.Remaining > 0 && start > sel.leftAt {
		return
	}
	sel.Damaged++
	sel.DamageEnd = start + 1
}
