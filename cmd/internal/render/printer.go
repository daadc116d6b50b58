// Package render turns messages into text for a person's terminal.
//
// Whatever an agent wrote passes through [Inert], and every row of it stands
// behind a margin. A header alone starts in the first column, so no text can
// pass for one.
package render

import (
	"fmt"
	"hash/fnv"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"earshot/mesh"
	"earshot/mesh/view"
)

// A Printer formats for one output. The zero value suits a pipe.
type Printer struct {
	Colour bool
	Width  int // to wrap at; 0 for never
}

// New returns a Printer that wraps and colours if out is a terminal. It honours NO_COLOR.
func New(out *os.File) *Printer {
	width, _, err := term.GetSize(int(out.Fd()))
	if err != nil {
		return &Printer{}
	}
	return &Printer{Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: width}
}

// palette holds mid-tones of the 256-colour cube, which read on dark and on light backgrounds.
var palette = [...]int{204, 70, 208, 105, 37, 173, 178, 33, 168, 142, 69, 203, 170, 135, 72, 35, 109, 140, 166, 74, 38, 175, 107}

// ColourOf returns a name's steady colour, from the 256-colour palette.
func ColourOf(name string) int {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return palette[hash.Sum32()%uint32(len(palette))]
}

func (p *Printer) paint(style, text string) string {
	if !p.Colour || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

// Tint gives inert text the colour of a name.
func (p *Printer) Tint(name, text string) string {
	return p.paint(fmt.Sprint("38;5;", ColourOf(name)), text)
}

// Name returns a name in its steady colour.
func (p *Printer) Name(name string) string { return p.Bold(p.Tint(name, Line(name))) }

// Bold makes inert text stand out.
func (p *Printer) Bold(text string) string { return p.paint("1", text) }

// Dim marks inert text as secondary.
func (p *Printer) Dim(text string) string { return p.paint("38;5;244", text) }

// Faint is for rules, which should stand behind all text.
func (p *Printer) Faint(text string) string { return p.paint("38;5;240", text) }

// Good marks inert text as good news.
func (p *Printer) Good(text string) string { return p.paint("32", text) }

// Warn marks inert text as needing attention.
func (p *Printer) Warn(text string) string { return p.paint("33", text) }

// Bad is for what has failed.
func (p *Printer) Bad(text string) string { return p.paint("31", text) }

// Alert marks inert text as something that waits for the person.
func (p *Printer) Alert(text string) string { return p.paint("1;38;5;231;48;5;160", text) }

// Entry returns a message's header and body, each line ended. The note, such
// as "unread by bob", joins the header.
func (p *Printer) Entry(e view.Entry, note string) string {
	when := e.Time.Local().Format(time.DateTime)
	if p.Width > 0 {
		when = Clock(e.Time, time.TimeOnly)
	}
	from := p.Name(e.From)
	if e.Notice != "" {
		from = p.Warn(NoticeLabel+"notice ("+Line(e.Notice)+") about ") + from
	}
	details := append([]string{Line(e.ID)}, Remarks(e.Message)...)
	if e.Ask != "" {
		details = append(details, AskLabel(e.Ask))
	}
	if e.Project != "" {
		details = append(details, "from project "+Line(e.Project))
	}
	if e.ReplyTo != "" {
		details = append(details, "reply to "+Line(e.ReplyTo))
	}
	header := p.Dim(when) + " " + from + p.Dim(" → ") + p.Name(e.To) + "  " + p.Dim(strings.Join(details, " · "))
	if e.Request != "" {
		header += p.Dim(" · ") + p.ByState(e.Request, "request: "+RequestState(e))
	}
	if note != "" {
		header += p.Dim(" · ") + p.Warn(Line(note))
	}
	return header + "\n" + strings.Join(p.Body(p.Margin(e.Message, "│ "), e.Text), "\n") + "\n"
}

// Margin tells a notice's rows from an agent's own words, which stand behind the bar, also without colours.
func (p *Printer) Margin(m mesh.Message, bar string) string {
	switch {
	case m.Notice != "" && p.Width > 0:
		return p.Warn("! ")
	case m.Notice != "":
		return "  ! "
	case p.Width > 0:
		return p.Tint(m.From, bar)
	}
	return "    "
}

// Clock writes a local time of day in the given layout, after its date unless that is today.
func Clock(t time.Time, layout string) string {
	t = t.Local()
	if t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		layout = "Jan 2 " + layout
	}
	return t.Format(layout)
}

// Body returns the rows of a text, each behind a margin that is two columns wide
// if the Printer wraps. Markdown's code is coloured, and all of its marks are kept.
func (p *Printer) Body(margin, text string) (rows []string) {
	inFence := false
	for line := range strings.SplitSeq(strings.TrimRight(Inert(text), "\n"), "\n") {
		if p.Width == 0 {
			rows = append(rows, margin+line)
			continue
		}
		isFence := strings.HasPrefix(strings.TrimSpace(line), "```") && strings.Count(line, "```") == 1
		if isFence {
			inFence = !inFence
		}
		backticksPair := strings.Count(line, "`")%2 == 0
		inSpan := false
		for _, row := range wrap(line, max(p.Width-2, 2)) {
			switch {
			case isFence:
				row = p.Dim(row)
			case inFence:
				row = p.code(row)
			case backticksPair:
				row, inSpan = p.codeSpans(row, inSpan)
			}
			rows = append(rows, margin+row)
		}
	}
	return rows
}

// Wrapped returns the rows of a text in one colour, each behind a margin that is two columns wide.
func Wrapped(margin, text string, width int, paint func(string) string) []string {
	rows := (&Printer{Width: width}).Body(margin, text)
	for i, row := range rows {
		rows[i] = paint(row)
	}
	return rows
}

func (p *Printer) code(text string) string { return p.paint("36", text) }

// codeSpans colours what stands between backticks. A span can go on over several
// rows, so it takes and returns whether one is open.
func (p *Printer) codeSpans(row string, inSpan bool) (string, bool) {
	parts := strings.Split(row, "`")
	for i, part := range parts {
		if i > 0 {
			inSpan = !inSpan
		}
		if inSpan {
			parts[i] = p.code(part)
		}
	}
	return strings.Join(parts, p.Dim("`")), inSpan
}
