package control

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"earshot/cmd/internal/render"
)

// Inert returns text that neither a terminal nor a browser will act on, and in which nothing can hide.
// No character is dropped: a tab is shown as ⇥, and whatever else has no shape of its own as <U+202E>.
// Only "\n" breaks a line. A browser must also be kept from reordering right-to-left letters.
func Inert(text string) string {
	const mostMarks = 3 // a taller stack reaches into other lines
	var out strings.Builder
	marksLeft := 0
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		isMark := unicode.IsMark(r)
		switch {
		case r == '\n':
			out.WriteRune(r)
		case r == '\t':
			out.WriteString("⇥   ")
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "<0x%02X>", text[0])
		case render.IsInvisible(r), isMark && marksLeft <= 0:
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
		switch {
		case render.IsInvisible(r):
			marksLeft = 0
		case isMark:
			marksLeft--
		case unicode.IsLetter(r):
			marksLeft = mostMarks
		default: // a mark would disguise a quote or a semicolon
			marksLeft = 0
		}
		text = text[size:]
	}
	return out.String()
}

func inertLine(text string) string { return strings.ReplaceAll(Inert(text), "\n", "<U+000A>") }

// inert returns a copy that is fit to be shown.
func (d Dialog) inert() Dialog {
	shown := d
	shown.Tool = inertLine(d.Tool)
	shown.Folder = inertLine(d.Folder)
	shown.Content = Inert(d.Content)
	shown.Unanswerable = inertLine(d.Unanswerable)
	shown.OnAllow = inertLine(d.OnAllow)
	shown.OnRefuse = inertLine(d.OnRefuse)
	shown.Details = nil
	for _, detail := range d.Details {
		shown.Details = append(shown.Details, inertLine(detail))
	}
	shown.Questions = nil
	for _, question := range d.Questions {
		shown.Questions = append(shown.Questions, question.inert())
	}
	return shown
}

func (q Question) inert() Question {
	shown := Question{Text: Inert(q.Text), Multiple: q.Multiple, OnlyChoices: q.OnlyChoices}
	for _, choice := range q.Choices {
		shown.Choices = append(shown.Choices, Choice{Label: inertLine(choice.Label), Description: inertLine(choice.Description)})
	}
	return shown
}
