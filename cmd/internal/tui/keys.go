package tui

import (
	"context"
	"io"
	"os"

	uv "github.com/charmbracelet/ultraviolet"

	"earshot/cmd/internal/lineedit"
)

// A key is text that was typed or pasted, or else the name of a key, such as "ctrl+w".
type key struct{ text, name string }

// isExit tells the keys that leave when nothing is typed.
func (k key) isExit() bool { return k.name == "ctrl+c" || k.name == "ctrl+d" }

func (k key) edit(line *lineedit.Line) {
	line.Insert(k.text)
	line.Press(k.name)
}

// readKeys reports what is typed at a terminal in raw mode, and closes keys when that ends.
func readKeys(terminal io.Reader, keys chan<- key) {
	defer close(keys)
	events := make(chan uv.Event)
	go func() {
		defer close(events)
		_ = uv.NewTerminalReader(terminal, os.Getenv("TERM")).StreamEvents(context.Background(), events) // it ends with the terminal
	}()
	for event := range events {
		switch event := event.(type) {
		case uv.PasteEvent:
			keys <- key{text: event.Content}
		case uv.KeyPressEvent:
			if event.Text != "" {
				keys <- key{text: event.Text}
			} else {
				keys <- key{name: event.String()}
			}
		}
	}
}
