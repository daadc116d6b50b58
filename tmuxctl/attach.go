package tmuxctl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// AttachCommand returns a shell command that shows the whole session, or with
// only, just that pane's program. It relies on no variable of this process.
// On Windows it suits PowerShell and cmd.
func (s Session) AttachCommand(only *Pane) string {
	if InWSL {
		return s.wslAttachCommand(s.attachScript(only))
	}
	socket := ""
	if s.Socket != "" || os.Getenv("TMUX_TMPDIR") != "" {
		socket = s.socketPath()
	}
	return shellCommand(socket, s.attachScript(only))
}

// shellCommand writes a script that attaches to the server at a socket or, for "", to the default one.
func shellCommand(socket string, script []command) string {
	words := []string{"env", "TMUX=", "tmux"} // tmux refuses to attach from one of its own panes
	if socket != "" {
		words = append(words, "-S", socket)
	}
	words = append(words, arguments(script)...)
	plain := regexp.MustCompile(`^[\w/.,:@+-][\w/.,:@+=-]*$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = quoteForSh(word)
		}
	}
	return strings.Join(words, " ")
}

func quoteForSh(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Attach does in this terminal what [Session.AttachCommand] describes, and returns
// when the person detaches. Inside tmux it does not nest: as [Location.Switch]
// does, it turns the client that shows this process, and returns at once.
func (s Session) Attach(ctx context.Context, only *Pane) error {
	opening := ""
	if only == nil {
		opening = s.prepareOpening(ctx)
	}
	if s.isInside() && opening != "" {
		return s.switchTo(ctx, opening)
	}
	if s.isInside() {
		_, err := runAsOwnClient(ctx, s.switchScript(only)...)
		return err
	}
	script := s.attachScript(only)
	if opening != "" {
		var err error
		script, err = s.showCommands(ctx, opening, client{})
		if err != nil {
			return err
		}
	}
	if err := s.handOver(ctx, script); !errors.Is(err, ErrCannotSwitch) {
		return err
	}
	return s.attachHere(ctx, script)
}

// prepareOpening has the status line name the key that leaves. It returns a tiled pane to
// open on, unless the current window will do. Attaching works without either.
func (s Session) prepareOpening(ctx context.Context) (pane string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	now, err := s.readState(ctx)
	if err != nil {
		return ""
	}
	hint := ""
	if keys := s.Keys(ctx); keys.Detach != "" {
		hint = "  " + keys.Detach + " leaves"
	}
	_, _ = s.change(ctx, command{"set-option", "-t", s.target(), keysOption, hint})
	if now.isFitToOpenOn() {
		return ""
	}
	tiled, _ := now.firstTiled()
	return tiled.id
}

func (s Session) attachScript(only *Pane) []command {
	if only == nil {
		return []command{{"attach", "-t", "=" + s.name()}}
	}
	// Clients of a session share its zoom and its current window. A second copy of
	// the program, in a session that ends on detaching, disturbs none of them.
	script := []command{only.spawn("new-session")}
	return append(script, soloCommands("on")...)
}

// switchScript is attachScript for a client of the same server, which goes back to its session when the program ends.
func (s Session) switchScript(only *Pane) []command {
	if only == nil {
		return []command{{"switch-client", "-t", s.target()}}
	}
	name := s.name() + "-" + rand.Text()[:4]
	script := []command{only.spawn("new-session", "-d", "-s", name), {"switch-client", "-t", "=" + name + ":"}}
	return append(script, soloCommands("off", "-t", "="+name+":")...)
}

// soloCommands set the options of a session that shows one program.
func soloCommands(detachOnDestroy string, target ...string) []command {
	var script []command
	for _, option := range []command{
		{"destroy-unattached", "on"},
		{"detach-on-destroy", detachOnDestroy},
		{"status", "off"},
		{"pane-border-status", "top"},
		{"pane-border-format", " #T "},
	} {
		script = append(script, slices.Concat(command{"set"}, target, option))
	}
	return script
}

// isInside reports whether this process runs in a pane of the session's server.
func (s Session) isInside() bool {
	inside, _ := os.Stat(ownSocket())
	ours, _ := os.Stat(s.socketPath())
	return os.SameFile(inside, ours)
}

func (s Session) socketPath() string {
	if s.Socket != "" {
		return s.Socket
	}
	dir := os.Getenv("TMUX_TMPDIR")
	if _, err := os.Stat(dir); err != nil {
		dir = "/tmp"
	}
	return filepath.Join(dir, fmt.Sprint("tmux-", os.Getuid()), "default")
}
