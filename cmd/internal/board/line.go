package board

import (
	"strings"

	"earshot/cmd/internal/render"
)

// A span is inert text and how to colour it. Without paint it stays plain.
type span struct {
	text  string
	paint func(string) string
}

// A line can be measured and cut, which coloured text cannot.
type line []span

// join puts a separator between the spans that have text.
func join(separator string, spans ...span) (joined line) {
	for _, s := range spans {
		if s.text == "" {
			continue
		}
		if len(joined) > 0 {
			joined = append(joined, span{text: separator})
		}
		joined = append(joined, s)
	}
	return joined
}

func (l line) width() (columns int) {
	for _, s := range l {
		columns += render.Width(s.text)
	}
	return columns
}

// fit cuts the line to at most width columns.
func (l line) fit(width int) (fitted line) {
	for _, s := range l {
		if width < 2 && render.Width(s.text) > width {
			break
		}
		s.text = render.Fit(s.text, width)
		width -= render.Width(s.text)
		fitted = append(fitted, s)
	}
	return fitted
}

// pad makes the line exactly width columns wide.
func (l line) pad(width int) line {
	fitted := l.fit(width)
	return append(fitted, span{text: strings.Repeat(" ", max(width-fitted.width(), 0))})
}

// draw colours the line, cut to width columns unless that is zero.
func (l line) draw(width int) string {
	if width > 0 {
		l = l.fit(width)
	}
	var out strings.Builder
	for _, s := range l {
		if s.paint != nil {
			s.text = s.paint(s.text)
		}
		out.WriteString(s.text)
	}
	return strings.TrimRight(out.String(), " ")
}

func nameSpan(p *render.Printer, name string) span {
	return span{text: render.Line(name), paint: func(text string) string { return p.Bold(p.Tint(name, text)) }}
}
