package tui

import (
	"bufio"
	"io"
	"strings"
)

// A key is one press, or with pasted set, one whole paste.
type key struct {
	text   string
	pasted bool
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	ctrlC      = "\x03"
	ctrlD      = "\x04"
)

func (k key) isEnter() bool { return !k.pasted && (k.text == "\r" || k.text == "\n") }

// isExit tells the keys that leave when nothing is typed.
func (k key) isExit() bool { return k.text == ctrlC || k.text == ctrlD }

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
			// Terminals paste a line end as a carriage return.
			return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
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
