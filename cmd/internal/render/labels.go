package render

import (
	"fmt"
	"slices"
	"time"

	"earshot/mesh"
	"earshot/mesh/mail"
	"earshot/mesh/view"
	"earshot/tmuxctl"
)

// NoticeLabel stands in a notice's header, before the name of the agent that it is about.
// No name can hold a bracket, so no agent's own header looks like it.
const NoticeLabel = "[earshot] "

// RequestLabel stands before the prompt while the typed line is a request.
const RequestLabel = tmuxctl.MarkPending + " request "

// Remarks lists what is unusual about a message.
func Remarks(m mesh.Message) (remarks []string) {
	if m.Quiet {
		remarks = append(remarks, "quiet")
	}
	if m.Failed {
		remarks = append(remarks, "failed")
	}
	if m.OneShot {
		remarks = append(remarks, "one-shot")
	}
	return remarks
}

// AskLabel marks the prompt of an ask and its answer, so that neither passes for mail.
func AskLabel(kind view.AskKind) string {
	if kind == view.AskOfFork {
		return "ask (fork)"
	}
	return "ask"
}

// RequestState says in a word how a request stands, and for one to several, how many owe an answer. It is "" for other mail.
func RequestState(e view.Entry) string {
	if e.Request == view.RequestOpen && len(e.Recipients) > 1 {
		return fmt.Sprintf("open (%d)", len(e.OwedBy))
	}
	return string(e.Request)
}

// ByState colours inert text after how a request stands.
func (p *Printer) ByState(state view.RequestState, text string) string {
	switch state {
	case view.RequestOpen:
		return p.Warn(text)
	case view.RequestAnswered:
		return p.Good(text)
	case view.RequestFailed:
		return p.Bad(text)
	}
	return p.Dim(text)
}

// Presence says what an agent that is online is doing, as far as that is known.
func Presence(agent view.Agent) string {
	switch {
	case agent.Activity == mesh.Blocked && agent.ActivityUnsure:
		return "may be blocked"
	case agent.Waiting && agent.Activity != mesh.Blocked && agent.Activity != mesh.Limited:
		return "listening"
	case agent.Activity != "":
		return Line(string(agent.Activity))
	}
	return "online"
}

// State is [Presence] behind a mark that tells it at a glance, also for an agent that is offline.
func State(agent view.Agent) string {
	presence := Presence(agent)
	switch {
	case agent.NotUp:
		return tmuxctl.MarkAlert + " not up"
	case agent.IsStarting:
		return tmuxctl.MarkAbsent + " starting"
	case !agent.Online:
		return tmuxctl.MarkAbsent + " offline"
	case agent.Activity == mesh.Blocked:
		return tmuxctl.MarkAlert + " " + presence
	case agent.Activity == mesh.Limited && agent.LimitedUntil.After(time.Now()):
		return tmuxctl.MarkPending + " limited until " + Clock(agent.LimitedUntil, "15:04")
	case agent.Activity == mesh.Limited:
		return tmuxctl.MarkPending + " " + presence
	case presence == string(mesh.Working):
		return tmuxctl.MarkBusy + " " + presence
	}
	return tmuxctl.MarkReady + " " + presence
}

// Call says, in the manner of [State], that a message waits for the person.
// A notice is earshot's word about its sender, who wrote nothing.
func Call(e view.Entry) string {
	words := "wrote you"
	switch {
	case e.Notice == mail.NoticeIdle:
		words = "gave no answer"
	case e.Notice != "":
		words = Line(e.Notice)
	case slices.Contains(e.OwedBy, mesh.Human):
		words = "asks you"
	case e.Failed:
		words = "failed"
	}
	return tmuxctl.MarkAlert + " " + words
}

// Start returns the beginning of a message as one inert line.
func Start(m mesh.Message) string {
	const enough = 400 // bytes, for the widest terminal
	return Compact(Shorten(view.Gist(m), enough))
}

// Count shows that a count of mail stopped at its limit.
func Count(n int) string {
	if n >= mesh.MaxCount {
		return fmt.Sprint(n, "+")
	}
	return fmt.Sprint(n)
}

// Age is short, and "" for an unknown time.
func Age(since, now time.Time) string {
	span := max(now.Sub(since), 0)
	switch {
	case since.IsZero():
		return ""
	case span < time.Minute:
		return fmt.Sprintf("%ds", span/time.Second)
	case span < time.Hour:
		return fmt.Sprintf("%dm", span/time.Minute)
	case span < 48*time.Hour:
		return fmt.Sprintf("%dh", span/time.Hour)
	}
	return fmt.Sprintf("%dd", span/(24*time.Hour))
}
