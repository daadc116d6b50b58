package board

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/control"
	"earshot/mesh"
)

// readingTime is how long a dialog is on screen before a key counts for it.
const readingTime = 500 * time.Millisecond

// A shownDialog is the chosen agent's dialog, and how much of it the person can have seen.
type shownDialog struct {
	control.Dialog
	agent string
	// replies has one for each question before the one that is shown.
	replies []control.Reply
	// isAnswered is set once an answer is on its way.
	isAnswered bool

	// since is when it came on screen, and endSince when its last row did. Only drawing sets them.
	since, endSince time.Time
	isDrawn         bool
	// rows is nil until it is laid out. top counts those that are scrolled away.
	rows          []string
	wasShown      []bool
	top, pageSize int
}

// pickDialog keeps to the dialog that is shown for as long as that is open, and otherwise takes the oldest.
func (m *model) pickDialog() {
	open := m.openDialogs()
	switch {
	case len(open) == 0:
		m.dialog = nil
	case m.dialogIndex() < 0:
		m.dialog = &shownDialog{Dialog: open[0], agent: m.peek.name}
	}
}

func (m *model) openDialogs() []control.Dialog {
	if m.peek.dialogs == nil || m.chosen != (choice{agent: m.peek.name}) {
		return nil
	}
	return m.peek.dialogs.open
}

// dialogIndex is the place of the shown dialog among the open ones, or -1.
func (m *model) dialogIndex() int {
	if m.dialog == nil || m.dialog.agent != m.peek.name {
		return -1
	}
	return slices.IndexFunc(m.openDialogs(), func(d control.Dialog) bool { return d.ID == m.dialog.ID })
}

// otherDialog turns, by a step of 1 or -1, to another of the agent's dialogs.
func (m *model) otherDialog(step int) {
	if open := m.openDialogs(); len(open) > 1 {
		at := (m.dialogIndex() + step + len(open)) % len(open)
		m.dialog = &shownDialog{Dialog: open[at], agent: m.peek.name}
	}
}

// nextOnDialog returns the next agent that is blocked, going round from the one that the person has chosen.
func (m *model) nextOnDialog() (name string) {
	rows := m.now.rows
	if m.pinned {
		at := slices.IndexFunc(rows, func(r row) bool { return m.chosen == choice{agent: r.Name} })
		rows = slices.Concat(rows[at+1:], rows[:max(at, 0)])
	}
	for _, r := range rows {
		if r.Activity == mesh.Blocked {
			return r.Name
		}
	}
	return ""
}

func (m *model) goToNextDialog() {
	if name := m.nextOnDialog(); name != "" {
		m.choose(choice{agent: name})
		return
	}
	m.outcome = outcome{text: "No other agent is on a dialog."}
}

func (d *shownDialog) restartClock() {
	if d != nil {
		d.since = time.Time{}
	}
}

// unsee is for when its rows change: the person has then seen none of them.
func (d *shownDialog) unsee() {
	if d != nil {
		d.since = time.Time{}
		d.endSince = time.Time{}
		d.rows = nil
		d.wasShown = nil
	}
}

func (d *shownDialog) scroll(rows int) { d.top = max(d.top+rows, 0) }

func (d *shownDialog) isQuestion() bool { return len(d.Questions) > 0 }

func (d *shownDialog) question() control.Question { return d.Questions[len(d.replies)] }

// whyNotAnswer says what keeps the last key from answering a dialog, or is "".
func (m *model) whyNotAnswer(d *shownDialog, decision control.Decision) string {
	switch {
	case d == nil:
		return "No dialog is shown."
	case d != m.dialog:
		return "That dialog has closed or changed, so nothing was answered."
	case d.Unanswerable != "":
		return "It cannot be answered here: t goes to its terminal."
	case d.isAnswered:
		return "It has been answered."
	case !m.pinned:
		return "Nothing was answered: choose its row first, with Enter."
	case d.since.IsZero():
		return "Nothing was answered: the terminal is too small to show the dialog."
	case decision == control.Allow && d.endSince.IsZero():
		return "Nothing was answered: read it to its end first, with PgDn."
	case d.wasReadBy(m.keys.heldSince, decision):
		return ""
	case m.keys.isRepeat():
		return "Nothing was answered: that key may be held. Wait a second, then press it."
	}
	return "Nothing was answered: it has only just been shown. Read it, then press again."
}

// wasReadBy reports whether the dialog, and for allowing it its end, had been on screen for long enough at a time.
func (d *shownDialog) wasReadBy(at time.Time, decision control.Decision) bool {
	return at.Sub(d.since) >= readingTime && (decision != control.Allow || at.Sub(d.endSince) >= quietBefore)
}

// mayAnswer tells the person if not.
func (m *model) mayAnswer(d *shownDialog, decision control.Decision) bool {
	why := m.whyNotAnswer(d, decision)
	if why != "" {
		m.outcome = failure(why)
	}
	return why == ""
}

func (m *model) allow() tea.Cmd {
	d := m.dialog
	if !m.mayAnswer(d, control.Allow) {
		return nil
	}
	if d.isQuestion() {
		m.outcome = failure("A question takes no y: Enter opens a line for its answer.")
		return nil
	}
	return m.ifAlone(func() tea.Cmd {
		if !m.mayAnswer(d, control.Allow) {
			return nil
		}
		return m.answer(d, control.Answer{Decision: control.Allow})
	})
}

// beginAnswer opens the line for a refusal's reason or for a question's reply, with some text in it.
func (m *model) beginAnswer(purpose purpose, text string) {
	decision := control.Refuse
	if purpose == toReply {
		decision = control.Allow
	}
	switch {
	case !m.mayAnswer(m.dialog, decision):
	case m.keys.followsText:
		m.outcome = failure(notAlone)
	default:
		m.writing = writing{purpose: purpose, agent: m.chosen.agent, dialog: m.dialog}
		m.draft.Insert(text)
	}
}

// sendAnswer ends the line that beginAnswer opened.
func (m *model) sendAnswer() tea.Cmd {
	d, purpose, text := m.writing.dialog, m.writing.purpose, strings.TrimSpace(m.draft.String())
	if purpose == toReply && d == m.dialog && !isReply(d.question(), text) {
		return nil // the caption says what it takes
	}
	m.endWriting()
	switch {
	case d != m.dialog:
		m.outcome = failure(m.whyNotAnswer(d, control.Refuse))
		return nil
	case purpose == toRefuse:
		return m.answer(d, control.Answer{Decision: control.Refuse, Reason: text})
	}
	replies := append(slices.Clone(d.replies), parseReply(d.question(), text))
	if len(replies) == len(d.Questions) {
		return m.answer(d, control.Answer{Decision: control.Allow, Replies: replies})
	}
	d.replies = replies
	d.top = 0
	d.unsee()
	return nil
}

// parseReply takes a line of the choices' numbers for those choices, and any other for the person's own words.
func parseReply(question control.Question, line string) (reply control.Reply) {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.Atoi(word)
		if err != nil || number < 1 || number > len(question.Choices) {
			return control.Reply{Text: line}
		}
		if !slices.Contains(reply.Choices, number-1) {
			reply.Choices = append(reply.Choices, number-1)
		}
	}
	if len(reply.Choices) == 0 || len(reply.Choices) > 1 && !question.Multiple {
		return control.Reply{Text: line}
	}
	return reply
}

func isReply(question control.Question, line string) bool {
	return len(parseReply(question, line).Choices) > 0 || strings.TrimSpace(line) != "" && !question.OnlyChoices
}

// answered is the message that the CLI has moved on, or why not.
type answered struct {
	dialog   *shownDialog
	decision control.Decision
	err      error
}

func (m *model) answer(d *shownDialog, answer control.Answer) tea.Cmd {
	d.isAnswered = true
	m.outcome = outcome{text: "Answering " + d.agent + "…", isPending: true}
	return func() tea.Msg {
		return answered{dialog: d, decision: answer.Decision, err: m.Agents.Answer(m.ctx, d.agent, d.ID, answer)}
	}
}

func (m *model) takeAnswered(result answered) {
	d := result.dialog
	switch {
	case result.err != nil:
		d.isAnswered = errors.Is(result.err, control.ErrGone) || errors.Is(result.err, control.ErrUnconfirmed)
		m.outcome = failure(d.agent + ": " + result.err.Error())
	case result.decision == control.Refuse:
		m.outcome = outcome{text: fmt.Sprintf("Refused %s's %s.", d.agent, d.subject())}
	case d.isQuestion():
		m.outcome = outcome{text: "Answered " + d.agent + "."}
	case d.Kind == control.KindPlan:
		m.outcome = outcome{text: "Approved " + d.agent + "'s plan."}
	default:
		m.outcome = outcome{text: fmt.Sprintf("Allowed %s's %s once.", d.agent, d.Tool)}
	}
	m.outcome.about = d.ID
}

// subject is what the person would call the thing that is asked about.
func (d *shownDialog) subject() string {
	switch {
	case d.isQuestion():
		return "question"
	case d.Kind == control.KindPlan:
		return "plan"
	}
	return d.Tool
}
