package gemini

import (
	"errors"
	"strings"
	"testing"

	"earshot/cmd/internal/host"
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
		got, err := readPrompt(host.Screen{Title: "◇  Ready (project)", Lines: strings.Split(c.screen, "\n"), CursorX: c.x, CursorY: c.y})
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
		_, err := readPrompt(host.Screen{Title: title, Lines: []string{" >   Type your message"}, CursorX: 3})
		if !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", title, err, want)
		}
	}
}

func TestADialogIsSeenThoughTheTitleSaysWorking(t *testing.T) {
	const choices = " > old prompt\n│ ● 1. Keep trying │\n│   2. Stop │\n"
	for screen, want := range map[string]mesh.Activity{
		choices:              mesh.Blocked,
		choices + " > draft": mesh.Working, // a command has printed them
		" ! shell mode":      mesh.Working,
	} {
		lines := strings.Split(screen, "\n")
		if got := activityOn(host.Screen{Title: "✦  Working…", Lines: lines, CursorY: len(lines) - 1}); got != want {
			t.Errorf("%q means %q, want %q", screen, got, want)
		}
	}
}

// FuzzADraftIsSeen checks that no bell would be typed into what the person has begun to write, whatever stands above it.
func FuzzADraftIsSeen(f *testing.F) {
	f.Add(" > old prompt\n\n >   Type your message or @path/to/file", "  Type your message")
	f.Add("", " two\nlines ")
	f.Fuzz(func(t *testing.T, above, words string) {
		words = strings.ToValidUTF8(words, "?")
		draft, _, _ := strings.Cut(words, "\n")
		shown := host.Screen{Title: "◇  Ready", Lines: strings.Split(above+"\n > "+draft, "\n"), CursorX: len(" > " + draft)}
		for shown.CursorY = range shown.Lines {
			content, err := readPrompt(shown)
			isOnDraft := draft != "" && shown.CursorY == len(shown.Lines)-1
			if isOnDraft && content == "" && err == nil {
				t.Errorf("the draft %q is taken for an empty prompt", draft)
			}
		}
	})
}
