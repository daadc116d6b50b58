// Package control is the person's channel to an agent's own server. Through it they see and answer the
// dialogs of the agent's CLI, and interrupt its turn. A front end uses a [Client], and the server calls [Listen].
//
// Only a program that can write to the private state gets through, in either direction. The server's
// socket lies there, so nobody else can pose as it. A read-only mount does not stop a connect, so a
// client must also create a file there, under a name that the server makes up for each connection.
package control

import (
	"errors"
	"slices"
	"strings"
)

// A Kind says what a dialog's content is.
type Kind string

// The kinds of dialog.
const (
	KindCommand  Kind = "command"
	KindDiff     Kind = "diff" // lines that start with + or - are added or removed
	KindQuestion Kind = "question"
	KindPlan     Kind = "plan"
	KindTool     Kind = "tool" // the input of any other tool
)

// A Dialog is what an agent's CLI asks the person. It must never be stored, logged or told to an agent.
// A [Client] returns all its texts [Inert], and only Content and a question's Text have line breaks.
type Dialog struct {
	// ID changes with anything else in the dialog, and is good for one answer.
	ID     string `json:"id"`
	Kind   Kind   `json:"kind"`
	Tool   string `json:"tool"`
	Folder string `json:"folder,omitempty"`
	// Content is the whole command, diff, plan or input. A question has Questions instead.
	Content string `json:"content,omitempty"`
	// Details are the call's other arguments, such as the model's reason, each as "name: value". Show them with the content.
	Details   []string   `json:"details,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Unanswerable says why only the CLI's terminal can answer it, or is empty.
	Unanswerable string `json:"unanswerable,omitempty"`
	// OnAllow and OnRefuse are sentences about what that answer does besides, to be shown beforehand.
	OnAllow  string `json:"on_allow,omitempty"`
	OnRefuse string `json:"on_refuse,omitempty"`
}

// A Question takes one of its choices, or a text.
type Question struct {
	Text    string   `json:"text"`
	Choices []Choice `json:"choices,omitempty"`
	// Multiple says that several choices may be taken.
	Multiple bool `json:"multiple,omitempty"`
	// OnlyChoices says that no text is taken.
	OnlyChoices bool `json:"only_choices,omitempty"`
}

// A Choice is one of the replies that a question offers.
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// A Decision is the person's, about one dialog.
type Decision string

// The decisions. None lasts beyond its dialog.
const (
	Allow  Decision = "allow"
	Refuse Decision = "refuse"
)

// An Answer closes a dialog. Questions are answered with Allow and a reply to each.
type Answer struct {
	Decision Decision `json:"decision"`
	// Reason, with Refuse, reaches the model. It is optional.
	Reason  string  `json:"reason,omitempty"`
	Replies []Reply `json:"replies,omitempty"`
}

// A Reply has either choices or a text.
type Reply struct {
	// Choices are indexes into the question's.
	Choices []int  `json:"choices,omitempty"`
	Text    string `json:"text,omitempty"`
}

// ErrGone is the outcome of an answer to a dialog that is no longer as it was shown.
var ErrGone = errors.New("that dialog has closed or changed, so nothing was answered")

// ErrUnconfirmed matches the outcome of an answer that was passed on, while the CLI has not shown whether it counts.
var ErrUnconfirmed = errors.New("the answer was sent, but is not confirmed")

// Words returns a reply as the labels of its choices, or as its text.
func (q Question) Words(reply Reply) []string {
	if len(reply.Choices) == 0 {
		return []string{reply.Text}
	}
	var labels []string
	for i, choice := range q.Choices {
		if slices.Contains(reply.Choices, i) {
			labels = append(labels, choice.Label)
		}
	}
	return labels
}

// check says why an answer does not fit the dialog.
func (d Dialog) check(answer Answer) error {
	switch {
	case d.Unanswerable != "":
		return errors.New(d.Unanswerable)
	case answer.Decision == Refuse:
		return nil
	case answer.Decision != Allow:
		return errors.New("an answer must allow or refuse")
	case len(answer.Replies) != len(d.Questions):
		return errors.New("each question needs one reply")
	}
	for i, question := range d.Questions {
		if err := question.check(answer.Replies[i]); err != nil {
			return err
		}
	}
	return nil
}

func (q Question) check(reply Reply) error {
	hasText := strings.TrimSpace(reply.Text) != ""
	isUnknown := func(choice int) bool { return choice < 0 || choice >= len(q.Choices) }
	switch {
	case hasText == (len(reply.Choices) > 0):
		return errors.New("a reply needs either a choice or a text")
	case hasText && q.OnlyChoices:
		return errors.New("the question takes only one of its choices")
	case slices.ContainsFunc(reply.Choices, isUnknown):
		return errors.New("the question has no such choice")
	case len(reply.Choices) > 1 && !q.Multiple:
		return errors.New("the question takes only one choice")
	}
	return nil
}
