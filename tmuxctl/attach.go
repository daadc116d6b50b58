package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	words := []string{"env", "TMUX=", "tmux"} // tmux refuses to attach from one of its own panes
	if s.Socket != "" || os.Getenv("TMUX_TMPDIR") != "" {
		words = append(words, "-S", s.socketPath())
	}
	words = append(words, arguments(s.attachScript(only))...)
	plain := regexp.MustCompile(`^[\w/.,:@+-][\w/.,:@+=-]*$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = quoteForSh(word)
		}
	}
	return strings.Join(words, " ")
}

func quoteForSh(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Attach does in this terminal what [Session.AttachCommand] describes, and
// returns when the person detaches. From a pane of the same server, it switches
// to the whole session rather than nest it.
func (s Session) Attach(ctx context.Context, only *Pane) error {
	if only == nil {
		s.prepareView(ctx)
	}
	cmd := s.process(ctx, arguments(s.attachScript(only)))
	if only == nil && s.isInside() {
		cmd = s.process(ctx, []string{"switch-client", "-t", s.target()})
		cmd.Env = os.Environ() // they say which client to switch
	}
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return ErrNotInstalled
	}
	return err
}

// prepareView turns from a window that this package did not make to the tiled
// panes, and has the status line name the key that leaves. Attaching works without either.
func (s Session) prepareView(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	now, err := s.readState(ctx)
	if err != nil {
		return
	}
	hint := ""
	if keys, _ := s.Keys(ctx); keys.Detach != "" {
		hint = " · " + keys.Detach + " leaves"
	}
	script := []command{{"set-option", "-t", s.target(), keysOption, hint}}
	if pane, found := now.firstTiled(); found && !now.showsOwnWindow() {
		script = append(script, command{"select-window", "-t", pane.window})
	}
	_, _ = s.run(ctx, script...)
}

func (s Session) attachScript(only *Pane) []command {
	if only == nil {
		return []command{{"attach", "-t", "=" + s.name()}}
	}
	// Clients of a session share its zoom and its current window. A second copy of
	// the program, in a session that ends on detaching, disturbs none of them.
	return []command{
		only.spawn("new-session"),
		{"set", "destroy-unattached", "on"},
		{"set", "detach-on-destroy", "on"},
		{"set", "status", "off"},
		{"set", "pane-border-status", "top"},
		{"set", "pane-border-format", " #T "},
	}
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
