package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"earshot/cmd/internal/process"
	"earshot/internal/clock"
	"earshot/mesh"
)

// A Typist rings a CLI that has no other way, by typing into the tmux pane from
// which this server was started. Keys are dangerous there: Enter approves a
// dialog or submits a draft. So it types only into an empty prompt, and looks
// again before it presses Enter.
type Typist struct {
	Pane  string
	Title string // of the CLI
	// ReadPrompt returns what the prompt holds, without spaces since it may wrap.
	// If the screen is not that of an idle CLI, it returns [Busy] or [NeedsPerson].
	ReadPrompt func(Screen) (string, error)

	// typed is the last bell, which may not have been submitted.
	typed atomic.Pointer[string]
}

const lookEvery = 100 * time.Millisecond

var errDraft = NeedsPerson("the prompt holds a draft; the bell rings once that is sent or cleared")

// Check says what is in the way of a bell, and types nothing.
func (t *Typist) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	prompt, err := t.prompt(ctx)
	if err == nil && prompt != "" && !t.isOurs(prompt) {
		return errDraft
	}
	return err
}

// Ring types the bell and submits it, or says what is in the way.
func (t *Typist) Ring(ctx context.Context, bell string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	prompt, err := t.prompt(ctx)
	if err != nil {
		return err
	}
	if prompt == "" {
		if err := t.paste(ctx, bell); err != nil {
			return err
		}
	}
	// An Enter that follows a paste too closely is taken for a line break.
	clock.Sleep(ctx, lookEvery)
	prompt, err = t.prompt(ctx)
	if err != nil {
		return err
	}
	if !t.isOurs(prompt) {
		return errDraft
	}
	return t.submit(ctx)
}

// paste types the bell, and waits until the prompt shows something.
func (t *Typist) paste(ctx context.Context, bell string) error {
	t.typed.Store(&bell)
	buffer := "earshot" + t.Pane
	if _, err := tmux(ctx, "set-buffer", "-b", buffer, "--", bell, ";", "paste-buffer", "-dp", "-b", buffer, "-t", t.Pane); err != nil {
		return err
	}
	for {
		clock.Sleep(ctx, lookEvery)
		prompt, err := t.prompt(ctx)
		if err != nil || prompt != "" {
			return err
		}
	}
}

// submit repeats Enter while the bell stands alone, since a slow CLI may read the paste and the key at once.
func (t *Typist) submit(ctx context.Context) error {
	for range 3 {
		if _, err := tmux(ctx, "send-keys", "-t", t.Pane, "Enter"); err != nil {
			return err
		}
		if isTaken, err := t.awaitTaken(ctx); isTaken || err != nil {
			return err
		}
	}
	return fmt.Errorf("the bell is typed, but %s has not taken its Enter yet", t.Title)
}

// awaitTaken watches the bell for a second. If the prompt is then hidden, as while
// a session is resumed, that is an error: it may come back with the bell still in it.
func (t *Typist) awaitTaken(ctx context.Context) (isTaken bool, err error) {
	for range time.Second / lookEvery {
		clock.Sleep(ctx, lookEvery)
		var prompt string
		prompt, err = t.prompt(ctx)
		if errors.Is(err, mesh.ErrBusy) || err == nil && !t.isOurs(prompt) {
			return true, nil
		}
	}
	return false, err
}

// isOurs also accepts a bell that was typed again while a stalled CLI showed nothing.
func (t *Typist) isOurs(prompt string) bool {
	typed := t.typed.Load()
	return prompt != "" && typed != nil && strings.ReplaceAll(prompt, WithoutSpace(*typed), "") == ""
}

// prompt returns what the prompt holds, or the reason why the pane must not be typed into.
func (t *Typist) prompt(ctx context.Context) (string, error) {
	s, err := readPane(ctx, mesh.Terminal{Socket: parentPane().Socket, Pane: t.Pane})
	switch {
	case errors.Is(err, errNotInFront):
		return "", NeedsPerson(fmt.Sprintf("this %s is not in the foreground of tmux pane %s; bring it back, or start it with `earshot run`", t.Title, t.Pane))
	case errors.Is(err, errPaneInMode):
		return "", NeedsPerson(err.Error() + "; the bell rings once that ends")
	case err != nil:
		return "", err
	}
	return t.ReadPrompt(s)
}

// WithoutSpace makes a text comparable with a screen, on which it may wrap.
func WithoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// tmux runs a command on the server in $TMUX, which need not be the one that has earshot's panes.
func tmux(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u"}, args...)...)
	cmd.WaitDelay = time.Second
	out, err := process.Output(cmd)
	if err != nil {
		return "", fmt.Errorf("tmux did not reach the CLI's pane: %w", err)
	}
	return out, nil
}
