package render

import (
	"strings"

	"rsc.io/qr"
)

// QRCode draws a text for a phone's camera, two rows of squares to a line. Without colour it suits a dark terminal.
// It is empty if the text or the code does not fit.
func (p *Printer) QRCode(text string) string {
	const margin = 4
	code, err := qr.Encode(text, qr.L)
	if err != nil || p.Width > 0 && code.Size+2*margin > p.Width {
		return ""
	}
	var out strings.Builder
	for y := -margin; y < code.Size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			line.WriteString(lightHalves(!code.Black(x, y), !code.Black(x, y+1)))
		}
		out.WriteString(p.paint("38;5;231;48;5;16", line.String()) + "\n")
	}
	return out.String()
}

func lightHalves(upper, lower bool) string {
	switch {
	case upper && lower:
		return "█"
	case upper:
		return "▀"
	case lower:
		return "▄"
	}
	return " "
}
