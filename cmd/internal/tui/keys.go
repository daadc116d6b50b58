package tui

import (
	"bufio"
	"io"
	"strings"
	"unicode"

	"earshot/cmd/internal/lineedit"
)

// A key is one press, or with pasted set, one whole paste.
type key struct {
	text   string
	pasted bool
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// name returns the name of a key that is no text, such as "ctrl+w", and otherwise "".
func (k key) name() string {
	if k.pasted {
		return ""
	}
	switch strings.Replace(k.text, "\x1bO", "\x1b[", 1) {
	case "\r", "\n":
		return "enter"
	case "\t":
		return "tab"
	case "\x7f":
		return "backspace"
	case "\x1b\x7f":
		return "alt+backspace"
	case "\x1b[A":
		return "up"
	case "\x1b[B":
		return "down"
	case "\x1b[C":
		return "right"
	case "\x1b[D":
		return "left"
	case "\x1b[H", "\x1b[1~":
		return "home"
	case "\x1b[F", "\x1b[4~":
		return "end"
	case "\x1b[3~":
		return "delete"
	}
	switch first := []rune(k.text)[0]; {
	case first >= 1 && first <= 26:
		return "ctrl+" + string('a'+first-1)
	case unicode.IsControl(first):
		return "unknown"
	}
	return ""
}

// isExit tells the keys that leave when nothing is typed.
func (k key) isExit() bool { return k.name() == "ctrl+c" || k.name() == "ctrl+d" }

func (k key) edit(line *lineedit.Line) {
	if name := k.name(); name != "" {
		line.Press(name)
	} else {
		line.Insert(k.text)
	}
}

// readKeys reports what is typed at a terminal in raw mode, and closes keys when that ends.
func readKeys(terminal io.Reader, keys chan<- key) {
	defer close(keys)
	in := bufio.NewReader(terminal)
	for {
		pressed, err := readKey(in)
		pasted := pressed == pasteStart
		if pasted {
			pressed, err = readPaste(in)
		}
		if err != nil {
			return
		}
		keys <- key{text: pressed, pasted: pasted}
	}
}

// readPaste returns what comes before the end mark. It does not read keys, since
// the mark may arrive in two pieces, or follow an escape character of the text.
func readPaste(in *bufio.Reader) (string, error) {
	var paste strings.Builder
	for {
		part, err := in.ReadString(pasteEnd[len(pasteEnd)-1])
		paste.WriteString(part)
		if text, ended := strings.CutSuffix(paste.String(), pasteEnd); ended || err != nil {
			return text, err
		}
	}
}

// readKey returns one character or one escape sequence. The Esc key itself comes with nothing behind it.
func readKey(in *bufio.Reader) (string, error) {
	r, _, err := in.ReadRune()
	pressed := string(r)
	if r != '\x1b' || in.Buffered() == 0 {
		return pressed, err
	}
	r, _, err = in.ReadRune()
	pressed += string(r)
	if r != '[' && r != 'O' {
		return pressed, err // Alt and a key
	}
	for err == nil {
		r, _, err = in.ReadRune()
		pressed += string(r)
		if r >= '@' { // a sequence's last character
			break
		}
	}
	return pressed, err
}
