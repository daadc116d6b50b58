package pane

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"earshot/cmd/internal/clock"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// recent is how many earlier messages a View starts with.
const recent = 50

// A View shows messages as they are sent. Looking marks nothing read.
type View struct {
	Mesh    *mesh.Mesh
	Manager *Manager // for the panes of those whom the person writes to
	Name    string   // an agent, mesh.Changes, or "" for everything
}

// Watch runs until ctx ends or the person leaves. On a terminal it takes typed
// lines and sends them from mesh.Human. Elsewhere it prints one message after another.
func (v *View) Watch(ctx context.Context, in, out *os.File) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if os.Getenv(ownPaneVariable) != "" {
		go v.Manager.showWanted(ctx)
	}
	events, failure := make(chan mesh.Event), make(chan error, 1)
	go func() {
		defer close(events)
		failure <- v.follow(ctx, events)
	}()
	var err error
	if term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		err = v.show(ctx, in, out, events)
	} else {
		err = list(out, events)
	}
	if stop(); err != nil {
		return err
	}
	return <-failure
}

func list(out *os.File, events <-chan mesh.Event) error {
	printer := render.New(out)
	for event := range events {
		var text string
		if ping := event.Ping; ping != nil {
			m := newEntry(event).Message
			if ping.Tag != "" {
				m.Text = "[" + ping.Tag + "] " + m.Text
			}
			text = printer.Message(m, ping.Project)
		} else if event.Entry != nil {
			text = printer.Message(event.Entry.Message, "")
		}
		if _, err := io.WriteString(out, text); err != nil {
			return err
		}
	}
	return nil
}

// follow sends the recent past and then what happens, each message once, until ctx ends.
func (v *View) follow(ctx context.Context, events chan<- mesh.Event) error {
	var lastIDs []string
	emit := func(batch ...mesh.Event) {
		for _, event := range batch {
			if event.ReadBy == "" {
				id := newEntry(event).ID
				if slices.Contains(lastIDs, id) {
					continue
				}
				lastIDs = append(lastIDs[max(len(lastIDs)-2*recent, 0):], id)
			}
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}
	}
	poll := v.Manager.settings.Poll
	if v.Name == "" {
		return v.followAll(ctx, 4*poll, emit) // each look opens every log
	}
	for ; ctx.Err() == nil; clock.Sleep(ctx, poll) { // again if the log is replaced
		past, live, err := v.Mesh.Follow(ctx, v.Name, recent, poll)
		if err != nil {
			return err
		}
		emit(past...)
		for event := range live {
			emit(event)
		}
	}
	return nil
}

func (v *View) followAll(ctx context.Context, poll time.Duration, emit func(...mesh.Event)) error {
	feed, err := v.Mesh.Feed("")
	if err != nil {
		return err
	}
	past, _ := v.Mesh.History(mesh.Query{Limit: recent}) // one unreadable log must not hide the others
	for _, entry := range slices.Backward(past.Entries) {
		emit(mesh.Event{Entry: &entry})
	}
	for ; err == nil && ctx.Err() == nil; clock.Sleep(ctx, poll) {
		var events []mesh.Event
		events, err = feed.Next()
		emit(events...)
	}
	return err
}

// status returns the terminal's title, which tmux shows in the border, and a notice if mail is held.
func (v *View) status() (title, notice string) {
	switch v.Name {
	case "":
		return v.statusOfAll()
	case mesh.Changes:
		return v.Name, ""
	}
	agent, err := v.Mesh.Agent(v.Name)
	if err != nil {
		return v.Name, err.Error()
	}
	title = render.Fit(v.Name, 24)
	switch {
	case v.Name == mesh.Human:
		title += " (you)"
	case agent.Waiting:
		title += " ● listening"
	case agent.Online:
		title += " ● online"
	default:
		title += " ○ offline"
	}
	switch {
	case agent.Held != "" && agent.Unread > 0:
		return fmt.Sprintf("%s · %d held", title, agent.Unread), "Mail is held, " + agent.Held
	case agent.Held != "":
		title += " · bell off"
	case agent.Unread > 0:
		title += fmt.Sprintf(" · %d unread", agent.Unread)
	}
	return title, ""
}

func (v *View) statusOfAll() (title, notice string) {
	agents, err := v.Mesh.Agents()
	if err != nil {
		return "earshot", err.Error()
	}
	online, held := 0, []string{}
	for _, agent := range agents {
		if agent.Online {
			online++
		}
		if agent.Held != "" && agent.Unread > 0 {
			held = append(held, agent.Name)
		}
	}
	if len(held) > 0 {
		notice = "Mail is held for " + strings.Join(held, ", ") + ": `earshot resume` lifts it"
	}
	return fmt.Sprintf("earshot · %d online", online), notice
}

// asPerson does something as mesh.Human.
func (v *View) asPerson(do func(*mesh.Session) error) error {
	person, err := v.Mesh.Guest(mesh.Human)
	if err != nil {
		return err
	}
	defer person.Close()
	return do(person)
}

// send returns an error if nobody got the message, and a warning if only some did.
func (v *View) send(draft mesh.Draft) (warning string, err error) {
	err = v.asPerson(func(person *mesh.Session) error {
		receipt, err := v.Manager.Send(person, draft, v.Name)
		for _, recipient := range receipt.Recipients {
			if recipient.Status == mesh.Failed {
				warning = "Not sent to " + recipient.Name + ": " + recipient.Error
			}
		}
		return err
	})
	return warning, err
}
