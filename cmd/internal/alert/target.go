package alert

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/state"
	"earshot/mesh"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

// A Target is the setting notify: where alerts go. It is Off, the desktop, the URL of an ntfy topic, or a program.
type Target string

// Off sends no alerts.
const Off Target = state.Off

// Current follows the settings file while the process runs.
func Current() Target { return Target(state.Notify.Current().Value) }

// IsLeftToHost reports whether this is a container that has no notify of its own. It only queues its alerts, for the host's watch.
func IsLeftToHost() bool {
	settings := state.ReadSettings()
	return settings.Get(state.Notify).Source == state.FromDefault && settings.InContainer()
}

func (t Target) isNtfy() bool { return state.IsURL(string(t)) }

// Check returns an error, with its remedy, if no alert could go there. It contacts nobody.
func (t Target) Check() error {
	switch {
	case t.isNtfy():
		_, err := topicOf(t)
		return err
	case t == state.Desktop:
		return thisDesktop().check()
	}
	return checkProgram(string(t))
}

func (t Target) deliver(ctx context.Context, alert told) error {
	if err := t.Check(); err != nil {
		return err
	}
	switch {
	case t.isNtfy():
		return publish(ctx, t, alert)
	case t == state.Desktop:
		return thisDesktop().show(ctx, alert.title(), strings.TrimSpace(alert.body()+"\n"+alert.Dialog))
	}
	return runProgram(ctx, string(t), alert)
}

// title heads a notification. It may be all that a lock screen shows.
func (a told) title() string {
	title := render.Line(a.From) + " " + a.what()
	if a.Kind == mesh.AlertStalled {
		title = "work has stalled"
	}
	if a.Repeat {
		title += " (still waiting)"
	}
	if a.Count > 1 {
		title += fmt.Sprintf(", and %d more", a.Count-1)
	}
	return "earshot: " + title
}

func (a told) what() string {
	switch {
	case a.Kind == mesh.AlertBlocked, a.Notice == mail.NoticeBlocked:
		return "needs you"
	case a.Kind == mesh.AlertLimited, a.Notice == mail.NoticeLimited:
		return "has reached a limit"
	case a.Notice == mail.NoticeLeft:
		return "has left your job"
	case a.Notice == mail.NoticeOverdue:
		return "is overdue"
	case a.Notice != "":
		return "has not answered you"
	case a.Failed:
		return "has failed"
	case a.ExpectReply:
		return "asks you"
	}
	return "wrote to you"
}

// body is the start of the text, without the words that are meant for a program, or anything that a terminal or a screen would act on.
func (a told) body() string {
	const most = 1000
	text := a.Text
	if a.Count > 1 {
		_, text, _ = strings.Cut(text, mesh.MostUrgent)
	}
	text = render.Shorten(view.Gist(mail.Message{Text: text, Notice: a.Notice}), most)
	if a.Kind == mesh.AlertMessage && a.Notice == "" {
		text = a.From + ": " + text
	}
	return render.Inert(text)
}

// linkTo returns the address on the page of what an alert is about, or "" without the setting page_url.
func linkTo(page string, alert mesh.Alert) string {
	switch {
	case page == "":
		return ""
	case alert.Count > 1 && alert.Kind == mesh.AlertMessage && !alert.ExpectReply && alert.Notice == "":
		return page // plain mail is no job
	case alert.Count > 1:
		return page + "#view=jobs"
	case alert.Kind == mesh.AlertMessage:
		return page + "#message=" + url.QueryEscape(alert.ID)
	case alert.Kind == mesh.AlertStalled:
		return page + "#view=jobs&request=" + url.QueryEscape(alert.ID)
	}
	return page + "#view=jobs&agent=" + url.QueryEscape(alert.From)
}
