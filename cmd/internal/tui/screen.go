package tui

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// A screen repaints a terminal in place. It stays off the alternate screen, so
// that rows which leave at the top can be scrolled to, searched and copied with
// the terminal's own keys. Rows start one column in, clear of tmux's border.
type screen struct {
	out           io.Writer
	width, height int
	shown         []string // by row; nil when unknown
	title, cursor string
	pending       bytes.Buffer
}

// open moves what the terminal showed into its scrollback. It turns off wrapping, so
// that a character wider than expected cannot push text into the headers' column,
// and has pastes marked, so that one of many lines is one message.
func (s *screen) open() {
	s.pending.WriteString(strings.Repeat("\n", max(s.height-1, 0)) + "\x1b[?7l\x1b[?2004h")
}

func (s *screen) close() {
	fmt.Fprintf(s.out, "\x1b[%dH\x1b[2K\x1b[?7h\x1b[?2004l\x1b[?25h", s.height)
}

// wipe empties the screen and its scrollback.
func (s *screen) wipe() {
	s.pending.WriteString("\x1b[2J\x1b[3J")
	s.shown = nil
}

// retire adds a row to the scrollback.
func (s *screen) retire(row string) {
	fmt.Fprintf(&s.pending, "\x1b[H\x1b[2K %s\x1b[%dH\n", row, s.height)
	s.shown = nil
}

// paint shows one row for each of the screen's, in a single write of what has
// changed. The cursor goes to that column of the last row; a negative one hides it.
func (s *screen) paint(title string, rows []string, column int) error {
	if title != s.title {
		fmt.Fprintf(&s.pending, "\x1b]2;%s\a", title)
	}
	for i, row := range rows {
		if s.shown == nil || s.shown[i] != row {
			fmt.Fprintf(&s.pending, "\x1b[%dH\x1b[2K %s", i+1, row)
		}
	}
	cursor := "\x1b[?25l"
	if column >= 0 {
		cursor = fmt.Sprintf("\x1b[%d;%dH\x1b[?25h", s.height, column+2)
	}
	if s.pending.Len() > 0 || cursor != s.cursor {
		s.pending.WriteString(cursor)
	}
	s.shown = rows
	s.title = title
	s.cursor = cursor
	_, err := s.pending.WriteTo(s.out)
	return err
}
