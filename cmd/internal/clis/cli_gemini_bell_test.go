package clis

import (
	"errors"
	"strings"
	"testing"

	"earshot/mesh"
)

func TestReadGeminiPrompt(t *testing.T) {
	const unknown = "?"
	for _, c := range []struct {
		screen string
		x, y   int
		want   string
	}{
		{" > old prompt\n\n >   Type your message or @path/to/file", 3, 2, ""},
		{" *   Type your message or @path/to/file", 3, 0, ""},
		{" >   Press 'Esc' for NORMAL mode.", 3, 0, ""},
		{" >   Press 'i' for INSERT mode.", 3, 0, unknown},
		{" > half a thought", 17, 0, "halfathought"},
		{" > half a thought", 3, 0, "halfathought"},
		{" >", 5, 0, " "},
		{" >   Type your message", 22, 0, "Typeyourmessage"},
		{" > a bell that\n   wraps", 8, 1, "abellthatwraps"},
		{" > old prompt\n\n !   Type your shell command", 3, 2, unknown},
		{" > old prompt\n│ ● 1. Allow once │\n", 0, 2, unknown},
		{"$ ", 2, 0, unknown},

		// Screen reader mode.
		{"? for shortcuts\n>    Type your message or @path/to/file", 39, 1, ""},
		{">    Type your message or\n@path/to/file", 13, 1, ""},
		{"YOLO mode   Type your message or @path/to/file", 46, 0, ""},
		{">  Type your message", 20, 0, "Typeyourmessage"},
		{">  a bell that\nwraps", 5, 1, "abellthatwraps"},
		{">    Press 'i' for INSERT mode.", 31, 0, unknown},
		{">    Type your message\nShell mode   Type your shell command", 36, 1, unknown},
		{">    Type your message or @path/to/file\n(checked) 1. Allow once", 23, 1, "Typeyourmessageor@path/to/file(checked)1.Allowonce"},
		{"User:  old prompt\n(checked) 1. Allow once", 23, 1, unknown},
	} {
		got, err := readGeminiPrompt(screen{title: "◇  Ready (project)", lines: strings.Split(c.screen, "\n"), cursorX: c.x, cursorY: c.y})
		if err != nil {
			got = unknown
		}
		if got != c.want {
			t.Errorf("%q read as %q, want %q", c.screen, got, c.want)
		}
	}
}

func TestGeminisTitleSaysWhoHasToAct(t *testing.T) {
	for title, want := range map[string]error{
		"✦  Working… (project)":        mesh.ErrBusy,
		"✦  ◇ Ready to refactor":       mesh.ErrBusy,
		"⏲  Working… (project)":        mesh.ErrBusy,
		"✋  Action Required (project)": mesh.ErrNeedsPerson,
		"Gemini CLI (project)":         mesh.ErrNeedsPerson,
	} {
		_, err := readGeminiPrompt(screen{title: title, lines: []string{" >   Type your message"}, cursorX: 3})
		if !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", title, err, want)
		}
	}
}
