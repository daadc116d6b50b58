package claude

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
	"earshot/internal/clock"
	"earshot/mesh"
)

// Claude Code shows a dialog while its PermissionRequest hook runs, and the first answer wins. So that hook
// is held until the person answers. It is not told of a Yes in the terminal. Only the session's record
// tells that: it says "waiting" for as long as any dialog is open, and since when.

const (
	// recordLag is how far the record may be behind a hook.
	recordLag = 300 * time.Millisecond
	// showPatience is how long a dialog has to appear. After that the hook itself may be what hides it.
	showPatience = 2 * time.Second
	// lookSoon and lookLater are the pauses between reads of the record, while a change is due and otherwise.
	lookSoon, lookLater = 20 * time.Millisecond, 500 * time.Millisecond
)

// openDialogs are those of this server's parent.
var openDialogs = dialogs{readRecord: readRecord}

type dialogs struct {
	readRecord func() sessionRecord

	mu     sync.Mutex
	open   []*dialog
	opened int
	// lastWait is the waitingSince of the newest dialog.
	lastWait int64
}

type dialog struct {
	control.Open
	// waitingSince is the record's time for the wait in which the dialog is shown.
	waitingSince int64
	// answers reaches the hook, until released is closed.
	answers  chan control.Answer
	released chan struct{}
}

func (r sessionRecord) isWaiting() bool { return r.activity() == mesh.Blocked }

// isOver is false for a record that is being written.
func (d *dialog) isOver(r sessionRecord) bool {
	return r.Status != "" && (!r.isWaiting() || r.StatusSince != d.waitingSince)
}

// holder is for [host.Host.HoldDialog].
func (all *dialogs) holder(client host.Client) func(context.Context, host.Event) host.Answer {
	return func(ctx context.Context, event host.Event) host.Answer {
		request := parseRequest(event)
		d := &dialog{Open: control.Open{Dialog: request.Dialog}, answers: make(chan control.Answer), released: make(chan struct{})}
		if event.Subagent != "" { // whose dialog is not shown until the hook returns
			go all.followSubagents(client, d)
			return host.Answer{}
		}
		if !all.awaitShown(ctx, d) {
			return host.Answer{}
		}
		answer, isAnswered := all.awaitAnswer(ctx, d)
		if !isAnswered {
			return host.Answer{}
		}
		return event.Decide(request.decision(answer))
	}
}

func (all *dialogs) followSubagents(client host.Client, d *dialog) {
	d.Unanswerable = "a subagent asks this, which only Claude Code's terminal can answer"
	if all.awaitShown(client.Open, d) {
		client.NoteSubagentDialog(d.Key, true)
		all.awaitAnswer(client.Open, d)
		client.NoteSubagentDialog(d.Key, false)
	}
}

// awaitAnswer returns when the dialog closes at the latest.
func (all *dialogs) awaitAnswer(ctx context.Context, d *dialog) (answer control.Answer, isAnswered bool) {
	defer close(d.released)
	defer all.remove(d)
	for !d.isOver(all.readRecord()) {
		select {
		case answer := <-d.answers:
			return answer, true
		case <-ctx.Done():
			return answer, false
		case <-time.After(lookLater):
		}
	}
	return answer, false
}

// awaitShown lists a dialog once the record shows that it is open.
func (all *dialogs) awaitShown(ctx context.Context, d *dialog) bool {
	for began := time.Now(); time.Since(began) < showPatience && ctx.Err() == nil; clock.Sleep(ctx, lookSoon) {
		record := all.readRecord()
		if record.isWaiting() && all.add(d, record.StatusSince, time.Since(began)) {
			return true
		}
	}
	return false
}

// add refuses a wait that may be the last dialog's, which the record has not yet seen end.
func (all *dialogs) add(d *dialog, waitingSince int64, age time.Duration) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if waitingSince == all.lastWait && age < recordLag {
		return false
	}
	all.lastWait = waitingSince
	all.opened++
	d.waitingSince = waitingSince
	d.Key = strconv.Itoa(all.opened)
	d.Answer = func(ctx context.Context, answer control.Answer) error { return all.answer(ctx, d, answer) }
	all.open = append(all.open, d)
	return true
}

func (all *dialogs) remove(d *dialog) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = slices.DeleteFunc(all.open, func(other *dialog) bool { return other == d })
}

// list is for [host.Host.Dialogs].
func (all *dialogs) list(context.Context) (open []control.Open, err error) {
	record := all.readRecord()
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, d := range all.open {
		if !d.isOver(record) {
			open = append(open, d.Open)
		}
	}
	return open, nil
}

func (all *dialogs) answer(ctx context.Context, d *dialog, answer control.Answer) error {
	open, _ := all.list(ctx)
	sentAt := time.Now().UnixMilli()
	select {
	case d.answers <- answer:
	case <-d.released:
		return control.ErrGone
	}
	<-d.released
	for began := time.Now(); ctx.Err() == nil; clock.Sleep(ctx, lookSoon) {
		record := all.readRecord()
		switch {
		case d.isOver(record) && record.StatusSince < sentAt:
			return control.ErrGone
		case d.isOver(record):
			return nil
		case len(open) > 1 && time.Since(began) > recordLag:
			return fmt.Errorf("%w: Claude Code goes on once its other dialogs are answered", control.ErrUnconfirmed)
		}
	}
	return ctx.Err()
}
