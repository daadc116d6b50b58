package clis

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"strings"
	"sync"

	"earshot/cmd/internal/process"
	"earshot/mesh"
)

func geminiHost(client Client) Host {
	return Host{Resume: client.Session, Interactive: geminiIsInteractive(), Process: parentID(), Route: geminiRoute(), Events: hookCommandsAt(parentID())}
}

// geminiIsInteractive follows Gemini's own rule, since it tells its servers nothing.
var geminiIsInteractive = sync.OnceValue(func() bool {
	isHeadless := parentHasOption("-p", "--prompt", "-l", "--list-extensions", "--list-sessions", "--delete-session")
	inCI := os.Getenv("CI") == "true" || os.Getenv("GITHUB_ACTIONS") == "true"
	return !inCI && !isHeadless && process.OnTerminal(os.Getppid())
})

func geminiRoute() mesh.Route {
	pane := os.Getenv("TMUX_PANE")
	switch {
	case runtime.GOOS == "windows":
		return noBell("Gemini CLI is woken through tmux, which Windows lacks: run both inside WSL")
	case pane == "" || os.Getenv("TMUX") == "":
		return noBell("Gemini CLI can be woken only inside tmux: start it with `earshot run NAME -- gemini`")
	}
	typist := &typist{pane: pane, readPrompt: readGeminiPrompt, title: "Gemini CLI"}
	return mesh.Route{
		Name:         "tmux-nudge",
		Why:          "A bell is typed into this Gemini CLI's prompt once it is idle and empty.",
		Ring:         typist.ring,
		OnlyWhenIdle: true,
		Check:        typist.check,
		CheckEvery:   slowCheck,
		Hooks:        mesh.Hooks{Probe: func(ctx context.Context) mesh.Activity { return geminiActivity(typist.paneTitle(ctx)) }},
	}
}

// geminiActivity reads the title that Gemini gives its terminal.
func geminiActivity(title string) mesh.Activity {
	switch {
	case strings.HasPrefix(title, "✦"), strings.HasPrefix(title, "⏲"):
		return mesh.Working
	case strings.HasPrefix(title, "✋"):
		return mesh.Blocked
	case strings.HasPrefix(withoutSpace(title), "◇Ready"):
		return mesh.Idle
	}
	return ""
}

// readGeminiPrompt needs both the title and the screen: the title also says Ready in some dialogs and in shell mode.
func readGeminiPrompt(s screen) (string, error) {
	switch geminiActivity(s.title) {
	case mesh.Working:
		return "", busy("Gemini is busy; the bell rings when its turn ends")
	case mesh.Blocked:
		return "", needsPerson("Gemini is asking something; the bell rings once that is answered")
	case "":
		return "", needsPerson(`the pane's title does not say "◇ Ready": Gemini is starting, or its ui.dynamicWindowTitle setting is off`)
	}
	for _, layout := range geminiLayouts {
		if text, found := layout.read(s); found {
			return text, nil
		}
	}
	return "", needsPerson("the pane does not show Gemini's plain prompt; close any dialog and leave shell mode or vim's normal mode, or tell Gemini to check its messages")
}

// A geminiLayout is one way in which Gemini draws its prompt.
type geminiLayout struct {
	// markers begin the prompt's first line, in each mode in which a bell may be typed.
	markers []string
	// indent begins its other lines.
	indent string
	// showsCaret says that the terminal's cursor is where typing goes, not just at the prompt's end.
	showsCaret bool
}

var geminiLayouts = []geminiLayout{
	{markers: []string{" > ", " * "}, indent: "   ", showsCaret: true},
	// With ui.accessibility.screenReader:
	{markers: []string{">  ", "YOLO mode ", "Plan mode ", "Accepting edits "}},
}

// geminiPlaceholders are what an empty prompt shows after its marker. The second is for vim's insert mode.
var geminiPlaceholders = []string{"  Type your message or @path/to/file", "  Press 'Esc' for NORMAL mode."}

// read returns what the prompt holds, without spaces.
func (l geminiLayout) read(s screen) (content string, found bool) {
	row, marker := l.firstLine(s)
	if marker == "" {
		return "", false
	}
	shown := withoutSpace(strings.Join(s.lines[row:s.cursorY+1], ""))
	content = strings.TrimPrefix(shown, withoutSpace(marker))
	if strings.Contains(content, withoutSpace("Press 'i' for INSERT mode")) {
		return "", false
	}
	// Someone may have typed a placeholder's words, but then the caret is after them, or the indent is missing.
	caretFits := !l.showsCaret || row == s.cursorY && s.cursorX == len(marker)
	for _, placeholder := range geminiPlaceholders {
		const enough = len("  Type your message") // a narrow pane cuts the rest off
		if caretFits && strings.HasPrefix(s.lines[row], marker+placeholder[:enough]) && strings.HasPrefix(withoutSpace(placeholder), content) {
			return "", true
		}
	}
	return cmp.Or(content, " "), true // even spaces are a draft
}

// firstLine goes up from the cursor to where the prompt begins. The marker is empty if there is no prompt.
func (l geminiLayout) firstLine(s screen) (row int, marker string) {
	for row := s.cursorY; row >= 0 && row < len(s.lines); row-- {
		line := s.lines[row] + "   " // tmux drops the spaces at a line's end
		for _, marker := range l.markers {
			if strings.HasPrefix(line, marker) {
				return row, marker
			}
		}
		if !strings.HasPrefix(line, l.indent) || strings.HasPrefix(line, "Shell mode ") {
			break
		}
	}
	return 0, ""
}
