package tui

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"earshot/cmd/internal/lineedit"
	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
	"earshot/tmuxctl"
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
	status      status
	lastAlive   time.Time // when the view began, or its agent was last online or got mail of its own
	hasKeyboard bool
	draft       lineedit.Line
	answering   mesh.Message // in a view where the person chooses: From gets the next line, as a reply to ID
	problem     string       // why the last line was not sent

	// isRequest and isNew are the person's choice that the line is a request, or plain mail that answers nothing.
	isRequest, isNew bool
	// waitedAtDraft is what waited when the draft was begun. A "yes" must not go to a question that came later.
	waitedAtDraft []*entry
}

// show runs the View on a terminal until the person leaves, or events or ctx end.
func (v *View) show(ctx context.Context, in, out *os.File, events <-chan view.Event) error {
	t := &terminal{View: v, screen: screen{out: out}, transcript: transcript{owner: v.Name, printer: render.New(out)}}
	t.lastAlive = time.Now()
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

	refresh := time.Tick(refreshEvery)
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
			if !open || t.draft.IsEmpty() && k.isExit() {
				return nil
			}
			t.press(ctx, k)
		case <-resized:
			t.screen.width = 0 // even at the same size again, the terminal has moved its rows
		case <-refresh:
			if err := t.update(out, true); err != nil || t.hasLingered() {
				return err
			}
			continue
		case <-due:
			if err := t.update(out, stale); err != nil {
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

// update paints what has changed. With stale, it first asks the mesh about presence, ticks and requests.
func (t *terminal) update(out *os.File, stale bool) error {
	t.resize(out)
	if stale {
		t.transcript.updateHeaders(t.screen.height, t.Mesh)
		t.status = t.readStatus()
	}
	return t.paint()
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
	if t.InPane {
		t.screen.wipe()
	} else { // the scrollback is the person's, and already has the older rows
		t.transcript.frame(height-1, func(string) {})
	}
}

func (t *terminal) add(event view.Event) {
	if event.Redacted != "" {
		t.redact(event.Redacted)
		return
	}
	if event.ReadBy != "" {
		return
	}
	e := newEntry(event)
	t.transcript.noteReply(e, t.Mesh)
	t.transcript.add(e)
	if e.From == t.Name || !mesh.IsBroadcast(e.To) {
		t.lastAlive = time.Now()
	}
	// Never in the middle of a line, which would then go to someone else.
	// Nor does a quiet note take the place of a message that waits.
	isAside := !e.Calls() && t.chosen() != nil
	if t.Name == mesh.Human && e.From != mesh.Human && e.Ask == "" && t.draft.IsEmpty() && !isAside {
		t.answering = e.Message
	}
}

// redact takes a message's text off the screen and, if that is the View's own, out of the scrollback.
func (t *terminal) redact(id string) {
	hadScrolled := t.transcript.redact(id)
	t.screen.width = 0 // so that all is laid out again
	if t.InPane {
		tmuxctl.EndCopyMode()
	} else if hadScrolled {
		t.problem = "A message was redacted, but this terminal's scrollback may still have it: clear that."
	}
}

func (t *terminal) press(ctx context.Context, k key) {
	t.problem = ""
	t.lastAlive = time.Now()
	if t.draft.IsEmpty() {
		t.waitedAtDraft = t.transcript.waiting()
		t.isNew = false
	}
	to, _ := t.addressee()
	switch {
	case k.name == "tab" && t.InPane:
		t.report("", t.Panes.GoToBoard(ctx))
	case t.Name == mesh.Changes:
	case k.name == "ctrl+t" && t.InPane && to != "":
		t.report("", t.Panes.GoToTerminal(ctx, to))
	case k.name == "ctrl+r":
		t.isRequest = !t.isRequest
	case k.name == "esc":
		t.isRequest = false
		t.isNew = true
	case k.name == "up":
		t.choose(-1)
	case k.name == "down":
		t.choose(1)
	case k.name == "enter" || k.name == "ctrl+j":
		t.report("Not sent: ", t.enter())
	default:
		k.edit(&t.draft)
	}
}

func (t *terminal) report(prefix string, err error) {
	if err != nil {
		t.problem = prefix + err.Error()
	}
}

func (t *terminal) paint() error {
	p := t.transcript.printer
	height := t.screen.height
	var footer []string
	if notice := cmp.Or(t.problem, t.status.notice); notice != "" {
		footer = render.Wrapped("! ", notice, p.Width, p.Warn)
		footer = footer[:min(len(footer), height/2)]
	}
	column := -1
	if t.hasKeyboard && t.Name != mesh.Changes && (height >= roomyHeight || !t.draft.IsEmpty() || t.isRequest || t.chosen() != nil) {
		if answers := t.answerRow(); answers != "" && len(footer)+2 <= height {
			footer = append(footer, answers)
		}
		var prompt string
		prompt, column = t.prompt()
		footer = append(footer, prompt)
	}
	rows := make([]string, height-len(footer), height)
	copy(rows, t.transcript.frame(len(rows), t.screen.retire))
	if len(t.transcript.entries) == 0 && len(rows) > 0 {
		rows[0] = p.Dim(render.Fit("Nothing yet.", p.Width))
	}
	return t.screen.paint(render.Line(t.status.title), append(rows, footer...), column)
}
