package board

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// An outcome is the message that says how an action went. It shows until the next key, or until it is old.
type outcome struct {
	text   string
	failed bool
	// isPending marks an action that is under way. Its own outcome will take this one's place.
	isPending bool
	until     time.Time
	// about is the id of the dialog that was answered.
	about string
}

// outcomeText keeps the outcome of one dialog from being taken for that of the next.
func (m *model) outcomeText() string {
	if m.outcome.about != "" && m.dialog != nil && m.dialog.ID != m.outcome.about {
		return strings.TrimSuffix(m.outcome.text, ".") + ". The dialog above is another."
	}
	return m.outcome.text
}

// outcomeIsOld is the message that an outcome's time may be up.
type outcomeIsOld struct{}

// outcomeOf is the error if there is one, and otherwise says what was done.
func outcomeOf(err error, done string) outcome {
	if err != nil {
		return failure(err.Error())
	}
	return outcome{text: done}
}

func failure(text string) outcome { return outcome{text: text, failed: true} }

// timer starts the clock of an outcome that is new.
func (o *outcome) timer() tea.Cmd {
	if o.text == "" || o.isPending || !o.until.IsZero() {
		return nil
	}
	life := 6 * time.Second
	if o.failed {
		life = 30 * time.Second
	}
	o.until = time.Now().Add(life)
	return tea.Tick(life, func(time.Time) tea.Msg { return outcomeIsOld{} })
}

func (o *outcome) expire() {
	if !o.until.IsZero() && !time.Now().Before(o.until) {
		*o = outcome{}
	}
}
