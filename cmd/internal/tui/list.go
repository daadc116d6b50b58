package tui

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh/view"
)

// A listing prints one message after another, for an output that is no terminal.
type listing struct {
	*View
	printer *render.Printer
	// open holds the requests that it has printed as open.
	open []view.Entry
}

func (v *View) list(out *os.File, events <-chan view.Event) error {
	l := &listing{View: v, printer: render.New(out)}
	for event := range events {
		if _, err := io.WriteString(out, l.describe(event)); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) describe(event view.Event) string {
	if ping := event.Ping; ping != nil {
		m := newEntry(event).Entry
		if ping.Tag != "" {
			m.Text = "[" + ping.Tag + "] " + m.Text
		}
		return l.printer.Entry(m, ping.Project)
	}
	if event.Entry == nil {
		return ""
	}
	e := *event.Entry
	e.Message = e.SeenFrom(l.Project)
	text := l.printer.Entry(e, "") + l.closedIn(e.Thread)
	if e.Request == view.RequestOpen {
		e.Text = "" // which may be long, and is not needed again
		l.open = append(l.open, e)
	}
	return text
}

// closedIn returns a line for each request of a thread that is open no more, since its header cannot be changed.
func (l *listing) closedIn(thread string) string {
	var lines strings.Builder
	l.open = slices.DeleteFunc(l.open, func(request view.Entry) bool {
		if cmp.Or(request.Thread, request.ID) != thread {
			return false
		}
		l.Mesh.View().UpdateRequests(&request)
		if request.Request == view.RequestOpen {
			return false
		}
		lines.WriteString("request " + render.Line(request.ID) + ": " + string(request.Request) + "\n")
		return true
	})
	return lines.String()
}
