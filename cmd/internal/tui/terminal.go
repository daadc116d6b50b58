package tui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"earshot/cmd/internal/render"
	"earshot/mesh"
)

const (
	refreshEvery = time.Second           // presence and ticks, when nothing arrives
	paintDelay   = time.Millisecond      // so that a burst is painted once
	paintEvery   = 25 * time.Millisecond // at most, so that a flood leaves the processor to the agents
	sigwinch     = syscall.Signal(0x1c)  // by number, since Windows has no such name
)

// A terminal is a View on a screen, with the person at its keyboard.
type terminal struct {
	*View
	screen      screen
	transcript  transcript
	title       string
	notice      string // about held mail
	hasKeyboard bool
	draft       draft
	answering   mesh.Message // in a view where the person chooses: From gets the next line, as a reply to ID
	problem     string       // why the last line was not sent
}

// show runs the View on a terminal until the person leaves, or events or ctx end.
func (v *View) show(ctx context.Context, in, out *os.File, events <-chan mesh.Event) error {
	t := &terminal{View: v, screen: screen{out: out}, transcript: transcript{owner: v.Name, printer: render.New(out)}}
	var keys chan key
	if before, err := term.MakeRaw(int(in.Fd())); err == nil {
		defer term.Restore(int(in.Fd()), before) //nolint:errcheck // the terminal may be gone
		keys = make(chan key)
		go readKeys(in, keys)
		t.hasKeyboard = true
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, sigwinch)
	defer signal.Stop(resized)
	t.resize(out)
	t.screen.open()
	defer t.screen.close()

	refresh := time.NewTicker(refreshEvery)
	defer refresh.Stop()
	stale := true                 // the title and the ticks
	due := time.After(paintEvery) // nil while nothing is to be painted
	painted := time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case event, open := <-events:
			if !open {
				return nil
			}
			t.add(event)
			stale = true
		case k, open := <-keys:
			if !open || len(t.draft.text) == 0 && k.isExit() {
				return nil
			}
			t.press(k)
		case <-resized:
			t.screen.width = 0 // even at the same size again, the terminal has moved its rows
		case <-refresh.C:
			stale = true
		case <-due:
			t.resize(out)
			if stale {
				t.refresh()
			}
			if err := t.paint(); err != nil {
				return err
			}
			stale = false
			due = nil
			painted = time.Now()
			continue
		}
		if due == nil {
			due = time.After(max(paintDelay, paintEvery-time.Since(painted)))
		}
	}
}

// resize lays everything out again if the terminal's size has changed.
func (t *terminal) resize(out *os.File) {
	width, height, _ := term.GetSize(int(out.Fd()))
	width = cmp.Or(width, 80)
	height = cmp.Or(height, 24)
	if width == t.screen.width && height == t.screen.height {
		return
	}
	t.screen.width = width
	t.screen.height = height
	t.screen.shown = nil
	t.transcript.resize(width-2, height >= roomyHeight)
	if t.OwnsScrollback {
		t.screen.wipe()
	} else { // the scrollback is the person's, and already has the older rows
		t.transcript.frame(height-1, func(string) {})
	}
}

func (t *terminal) add(event mesh.Event) {
	if event.ReadBy != "" || event.Redacted != "" {
		return
	}
	e := newEntry(event)
	t.transcript.noteReply(e, t.Mesh)
	t.transcript.add(e)
	// Never in the middle of a line, which would then go to someone else.
	if t.Name == mesh.Human && e.From != mesh.Human && len(t.draft.text) == 0 {
		t.answering = e.Message
	}
}

// addressee returns who a typed line goes to, unless it starts with @NAME where that is allowed.
func (t *terminal) addressee() (name string, fixed bool) {
	if t.Name == "" || t.Name == mesh.Human {
		return t.answering.From, false
	}
	return t.Name, true
}

func (t *terminal) press(k key) {
	if t.Name == mesh.Changes {
		return
	}
	t.problem = ""
	if !k.isEnter() {
		t.draft.edit(k)
		return
	}
	t.markSeen()
	if err := t.sendDraft(); err != nil {
		t.problem = "Not sent: " + err.Error()
	}
}

// markSeen marks the person's own mail as read. Only a key proves that they have seen it.
func (t *terminal) markSeen() {
	ids := t.transcript.unreadBy(mesh.Human)
	if t.Name == mesh.Human && len(ids) > 0 {
		_ = t.asPerson(func(person *mesh.Session) error { return person.Ack(ids) }) // at worst it stays unread
	}
}

// sendDraft sends the typed line, and keeps it if that fails.
func (t *terminal) sendDraft() error {
	text := string(t.draft.text)
	answering := t.answering
	to, fixed := t.addressee()
	if named, found := strings.CutPrefix(strings.TrimSpace(text), "@"); found && !fixed {
		to, text, _ = strings.Cut(named, " ")
		if to != answering.From {
			answering = mesh.Message{From: to}
		}
	}
	if strings.TrimSpace(text) != "" {
		if to == "" {
			return errors.New("start with @NAME to say who it is for")
		}
		warning, err := t.send(mesh.Draft{To: to, Text: text, ReplyTo: answering.ID, Create: fixed})
		if err != nil {
			return err
		}
		t.problem = warning
	}
	t.draft = draft{}
	t.answering = mesh.Message{From: answering.From}
	return nil
}

// refresh asks the mesh what has changed in presence, ticks and requests.
func (t *terminal) refresh() {
	t.title, t.notice = t.status()
	t.transcript.updateHeaders(t.screen.height, t.Mesh)
}

func (t *terminal) paint() error {
	p := t.transcript.printer
	height := t.screen.height
	var footer []string
	if notice := cmp.Or(t.problem, t.notice); notice != "" {
		for _, row := range (&render.Printer{Width: p.Width}).Body("! ", notice) {
			footer = append(footer, p.Warn(row))
		}
		footer = footer[:min(len(footer), height/2)]
	}
	column := -1
	if t.hasKeyboard && t.Name != mesh.Changes && (height >= roomyHeight || len(t.draft.text) > 0) {
		var prompt string
		prompt, column = t.prompt()
		footer = append(footer, prompt)
	}
	rows := make([]string, height-len(footer), height)
	copy(rows, t.transcript.frame(len(rows), t.screen.retire))
	if len(t.transcript.entries) == 0 && len(rows) > 0 {
		rows[0] = p.Dim(render.Fit("Nothing yet.", p.Width))
	}
	return t.screen.paint(render.Line(t.title), append(rows, footer...), column)
}

// prompt returns the row that is typed in, and the cursor's column.
func (t *terminal) prompt() (string, int) {
	p := t.transcript.printer
	to, fixed := t.addressee()
	mark := "› "
	hint := "write to " + render.Line(to)
	if !fixed {
		mark = strings.TrimLeft(render.Fit(render.Line(to), p.Width/3)+" › ", " ")
		hint = "@NAME chooses who to write to"
	}
	room := max(p.Width-render.Width(mark), 2)
	text, column := t.draft.window(room)
	if text == "" {
		text = p.Dim(render.Fit(hint, room))
	}
	return p.Bold(p.Tint(to, mark)) + text, render.Width(mark) + column
}
