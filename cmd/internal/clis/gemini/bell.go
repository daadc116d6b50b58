package gemini

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/internal/lazy"
	"earshot/mesh"
)

func identify(client host.Client) host.Host {
	h := host.Host{Resume: client.Session, Interactive: isInteractive(), Process: host.ParentID(), Route: bellRoute()}
	h.Events = []host.EventSource{host.HookCommandsAt(host.ParentID())}
	h.Interrupt = host.InterruptByEscape("Gemini CLI", activityOn)
	return h
}

// isInteractive follows Gemini's own rule, since it tells its servers nothing.
var isInteractive = sync.OnceValue(func() bool {
	isHeadless := host.ParentHasOption("-p", "--prompt", "-l", "--list-extensions", "--list-sessions", "--delete-session")
	inCI := os.Getenv("CI") == "true" || os.Getenv("GITHUB_ACTIONS") == "true"
	return !inCI && !isHeadless && process.OnTerminal(os.Getppid())
})

// bellRoute is made once, so that its typist still knows its own bell after a hook has named the session.
var bellRoute = sync.OnceValue(func() mesh.Route {
	pane := os.Getenv("TMUX_PANE")
	switch {
	case runtime.GOOS == "windows":
		return host.NoBell("Gemini CLI is woken through tmux, which Windows lacks: run both inside WSL")
	case pane == "" || os.Getenv("TMUX") == "":
		return host.NoBell("Gemini CLI can be woken only inside tmux: start it with `earshot run NAME -- gemini`")
	}
	typist := &host.Typist{Pane: pane, ReadPrompt: onceResumed(readPrompt), Title: "Gemini CLI"}
	return mesh.Route{
		Name:         "tmux-nudge",
		Why:          "A bell is typed into this Gemini CLI's prompt once it is idle and empty.",
		Ring:         typist.Ring,
		OnlyWhenIdle: true,
		Check:        typist.Check,
		CheckEvery:   host.SlowCheck,
		Hooks:        mesh.Hooks{Probe: probe},
	}
})

func probe(ctx context.Context) mesh.Activity { return activityOn(host.ParentScreen(ctx)) }

// choice is the chosen row of a dialog, also for a screen reader.
var choice = lazy.Regexp(`^(│ +●|\(checked\)) +\d+\. `)

// activityOn also finds a dialog that leaves the title at "Working", as at a usage limit. That takes the prompt's place.
func activityOn(s host.Screen) mesh.Activity {
	activity := activityOf(s.Title)
	_, hasPrompt := promptOn(s)
	if activity == mesh.Working && !hasPrompt && slices.ContainsFunc(s.Lines, choice().MatchString) {
		return mesh.Blocked
	}
	return activity
}

// activityOf reads the title that Gemini gives its terminal.
func activityOf(title string) mesh.Activity {
	switch {
	case strings.HasPrefix(title, "✦"), strings.HasPrefix(title, "⏲"):
		return mesh.Working
	case strings.HasPrefix(title, "✋"):
		return mesh.Blocked
	case strings.HasPrefix(host.WithoutSpace(title), "◇Ready"):
		return mesh.Idle
	}
	return ""
}

// readPrompt needs both the title and the screen: the title also says Ready in some dialogs and in shell mode.
func readPrompt(s host.Screen) (string, error) {
	switch activityOn(s) {
	case mesh.Working:
		return "", host.Busy("Gemini is busy; the bell rings when its turn ends")
	case mesh.Blocked:
		return "", host.NeedsPerson("Gemini is asking something; the bell rings once that is answered")
	case "":
		return "", host.NeedsPerson(`the pane's title does not say "◇ Ready": Gemini is starting, or its ui.dynamicWindowTitle setting is off`)
	}
	if text, found := promptOn(s); found {
		return text, nil
	}
	return "", host.NeedsPerson("the pane does not show Gemini's plain prompt; close any dialog and leave shell mode or vim's normal mode, or tell Gemini to check its messages")
}

func promptOn(s host.Screen) (text string, found bool) {
	for _, layout := range layouts {
		if text, found := layout.read(s); found {
			return text, true
		}
	}
	return "", false
}

// A promptLayout is one way in which Gemini draws its prompt.
type promptLayout struct {
	// markers begin the prompt's first line, in each mode in which a bell may be typed.
	markers []string
	// indent begins its other lines.
	indent string
	// showsCaret says that the terminal's cursor is where typing goes, not just at the prompt's end.
	showsCaret bool
}

var layouts = []promptLayout{
	{markers: []string{" > ", " * "}, indent: "   ", showsCaret: true},
	// With ui.accessibility.screenReader:
	{markers: []string{">  ", "YOLO mode ", "Plan mode ", "Accepting edits "}},
}

// placeholders are what an empty prompt shows after its marker. The second is for vim's insert mode.
var placeholders = []string{"  Type your message or @path/to/file", "  Press 'Esc' for NORMAL mode."}

// read returns what the prompt holds, without spaces.
func (l promptLayout) read(s host.Screen) (content string, found bool) {
	row, marker := l.firstLine(s)
	if marker == "" {
		return "", false
	}
	shown := host.WithoutSpace(strings.Join(s.Lines[row:s.CursorY+1], ""))
	content = strings.TrimPrefix(shown, host.WithoutSpace(marker))
	if strings.Contains(content, host.WithoutSpace("Press 'i' for INSERT mode")) {
		return "", false
	}
	// Someone may have typed a placeholder's words, but then the caret is after them, or the indent is missing.
	caretFits := !l.showsCaret || row == s.CursorY && s.CursorX == len(marker)
	for _, placeholder := range placeholders {
		const enough = len("  Type your message") // a narrow pane cuts the rest off
		if caretFits && strings.HasPrefix(s.Lines[row], marker+placeholder[:enough]) && strings.HasPrefix(host.WithoutSpace(placeholder), content) {
			return "", true
		}
	}
	return cmp.Or(content, " "), true // even spaces are a draft
}

// firstLine goes up from the cursor to where the prompt begins. The marker is empty if there is no prompt.
func (l promptLayout) firstLine(s host.Screen) (row int, marker string) {
	for row := s.CursorY; row >= 0 && row < len(s.Lines); row-- {
		line := s.Lines[row] + "   " // tmux drops the spaces at a line's end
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
