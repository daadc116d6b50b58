package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	keptEntries = 200      // to lay out again after a resize
	shownBytes  = 16 << 10 // of one message
	roomyHeight = 12       // from which messages are spaced and the prompt is always there
)

// An entry is one message or change ping in a transcript.
type entry struct {
	view.Entry
	ping    *mesh.Ping
	omitted bool     // the end of the text
	closes  string   // the time of the request that it answered, if that had left the screen
	rows    []string // the header, then the body
}

func newEntry(event view.Event) *entry {
	if ping := event.Ping; ping != nil {
		m := mesh.Message{ID: ping.ID, Time: ping.Time, From: ping.From, To: mesh.Changes, Text: ping.Summary}
		return &entry{Entry: view.Entry{Message: m}, ping: ping}
	}
	return &entry{Entry: *event.Entry}
}

// waits reports whether it is mail that the person has not read, or not answered though asked to.
func (e *entry) waits() bool {
	return e.From != mesh.Human && (slices.Contains(e.UnreadBy, mesh.Human) || slices.Contains(e.OwedBy, mesh.Human))
}

// calls reports whether it waits and is worth an alert.
func (e *entry) calls() bool { return e.waits() && e.Calls() }

// asks reports whether the person owes it an answer.
func (e *entry) asks() bool { return slices.Contains(e.OwedBy, mesh.Human) }

// A transcript lays messages out as rows, as one agent's pane shows them.
type transcript struct {
	owner   string // empty if it shows everyone's
	printer *render.Printer
	spaced  bool
	entries []*entry
	retired int // how many of the entries' rows have left the screen
}

func (t *transcript) add(e *entry) {
	if len(e.Text) > shownBytes {
		e.omitted = true
		e.Text = strings.ToValidUTF8(strings.Clone(e.Text[:shownBytes]), "")
	}
	t.layOut(e)
	t.entries = append(t.entries, e)
	for len(t.entries) > keptEntries && t.retired >= len(t.entries[0].rows) {
		t.retired -= len(t.entries[0].rows)
		t.entries = t.entries[1:]
	}
}

// redact replaces a message's text, which shows at the next resize. It reports whether rows of it may have left the screen.
func (t *transcript) redact(id string) (hadScrolled bool) {
	rowsBefore := 0
	for _, e := range t.entries {
		if e.ID == id {
			e.Text = mesh.RedactedText
			e.omitted = false
			if e.ping != nil {
				e.ping.Tag = ""
			}
			return rowsBefore < t.retired
		}
		rowsBefore += len(e.rows)
	}
	return len(t.entries) >= keptEntries
}

func (t *transcript) resize(width int, spaced bool) {
	t.printer.Width = max(width, 4)
	t.spaced = spaced
	t.retired = 0
	for _, e := range t.entries {
		t.layOut(e)
	}
}

// layOut gives an entry its rows. At one width their number never changes.
func (t *transcript) layOut(e *entry) {
	p := t.printer
	bar := "┃ "
	if e.From == t.owner {
		bar = "│ "
	}
	e.rows = append([]string{t.header(e)}, p.Body(p.Margin(e.Message, bar), view.Gist(e.Message))...)
	if e.omitted {
		e.rows = append(e.rows, render.Wrapped("  ", "… the rest: earshot history --id "+e.ID, p.Width, p.Dim)...)
	}
	if t.spaced {
		e.rows = append(e.rows, "")
	}
}

func (t *transcript) header(e *entry) string {
	p := t.printer
	clock := render.Clock(e.Time, "15:04")
	to := e.To
	arrow := " → "
	ticks := p.Good(" ✓✓")
	remark := strings.Join(render.Remarks(e.Message), " ")
	switch {
	case e.ping != nil:
		to = e.ping.Tag
		arrow = " "
		ticks = ""
		remark = render.Line(e.ping.Project)
	case e.Ask != "":
		ticks = ""
	case len(e.UnreadBy) > 0:
		ticks = p.Dim(" ✓")
		if readers := len(e.Recipients) - len(e.UnreadBy); readers > 0 {
			remark = fmt.Sprintf("%d/%d", readers, len(e.Recipients))
		}
	}
	label := ""
	state := ""
	switch {
	case e.Notice != "":
		label = render.NoticeLabel
		remark = render.Line(e.Notice)
	case e.Ask != "":
		state = " " + render.AskLabel(e.Ask)
	case e.Request != "":
		state = " " + render.RequestState(e.Entry)
	case e.closes != "":
		state = " answers " + e.closes
	}
	// Long names share what the rest leaves.
	room := max(p.Width-render.Width(clock+" "+label+arrow+" ✓✓ ↑"+state), 4)
	shortTo := render.Fit(render.Line(to), max(room/2, room-render.Width(e.From)))
	shortFrom := render.Fit(render.Line(e.From), room-render.Width(shortTo))
	name := func(full, short string) string {
		if full == t.owner {
			return p.Dim(short)
		}
		return p.Bold(p.Tint(full, short))
	}
	header := p.Dim(clock) + " " + p.Warn(label) + name(e.From, shortFrom) + p.Dim(arrow) + name(to, shortTo) + ticks + p.ByState(e.Request, state)
	if remark != "" && render.Width(shortFrom+shortTo+remark) < room {
		header += " " + p.Dim(remark)
	}
	return header
}

// frame returns the newest rows, at most height of them, and hands those that
// have to leave the screen to retire. A message whose start has left keeps its
// header at the top, so that even a small pane says who is speaking.
func (t *transcript) frame(height int, retire func(row string)) (rows []string) {
	left := -t.retired // rows that have not been retired
	for _, e := range t.entries {
		left += len(e.rows)
	}
	skip := t.retired
	for _, e := range t.entries {
		start := min(skip, len(e.rows))
		skip -= start
		for ; start < len(e.rows) && len(rows) == 0; start++ {
			row := e.rows[start]
			if start == 0 && left <= height {
				break
			}
			if start > 0 && row != "" && left < height {
				rows = append(rows, e.rows[0]+t.printer.Dim(" ↑"))
				break
			}
			retire(row)
			t.retired++
			left--
		}
		rows = append(rows, e.rows[start:]...)
	}
	return rows
}

// updateHeaders updates who has read each message and how each request stands: in the last rows, and for all that waits for the person.
func (t *transcript) updateHeaders(rows int, m *mesh.Mesh) {
	for _, e := range slices.Backward(t.entries) {
		isShown := rows >= 0
		rows -= len(e.rows)
		if !isShown && !e.waits() {
			continue
		}
		if before := len(e.UnreadBy); before > 0 {
			e.UnreadBy = m.View().UnreadBy(e.Entry)
			if len(e.UnreadBy) != before {
				e.rows[0] = t.header(e)
			}
		}
		if e.Request == view.RequestOpen {
			t.updateRequest(e, m)
		}
	}
}

// waiting lists the entries that wait for the person, oldest first.
func (t *transcript) waiting() (waiting []*entry) {
	for _, e := range t.entries {
		if e.waits() {
			waiting = append(waiting, e)
		}
	}
	return waiting
}

// noteReply updates the open requests in the thread of an entry that is about to be added.
// A header that has left the screen cannot be changed, so then the answer's own says what it closes.
func (t *transcript) noteReply(reply *entry, m *mesh.Mesh) {
	// The mesh may be ahead of the transcript, so it must not credit progress or a notice with a later answer.
	canAnswer := !reply.Quiet && !reply.OneShot && !reply.ExpectReply && reply.Notice == ""
	rowsBefore := 0
	for _, e := range t.entries {
		if e.Request == view.RequestOpen && cmp.Or(e.Thread, e.ID) == reply.Thread && canAnswer {
			owed := slices.Contains(e.OwedBy, reply.From)
			t.updateRequest(e, m)
			if rowsBefore < t.retired && owed && !slices.Contains(e.OwedBy, reply.From) {
				reply.closes = render.Clock(e.Time, "15:04")
			}
		}
		rowsBefore += len(e.rows)
	}
}

func (t *transcript) updateRequest(e *entry, m *mesh.Mesh) {
	m.View().UpdateRequests(&e.Entry)
	e.rows[0] = t.header(e)
}

// unreadBy lists the ids of the messages that an agent is not known to have read.
func (t *transcript) unreadBy(name string) (ids []string) {
	for _, e := range t.entries {
		if slices.Contains(e.UnreadBy, name) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}
