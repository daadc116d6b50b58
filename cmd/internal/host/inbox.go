package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// An Inbox is a socket at which a session of Claude Code or Qwen Code takes
// messages that start a turn. It never answers, and drops some silently.
type Inbox struct {
	CLI, Title string
	// Socket is its path, and Restart the command that resumes its session.
	Socket, Restart string
	// Setting, in any of Files, says what becomes of a message.
	Setting configfile.Path
	Files   func() []string
	// Frames returns what is written for a bell.
	Frames func(bell string) string
}

// Route rings through the inbox, unless that is closed.
func (i Inbox) Route() mesh.Route {
	if reason := i.WhyClosed(); reason != "" {
		return NoBell(reason)
	}
	return mesh.Route{
		Name:        i.CLI + "-inbox",
		Why:         "A bell in this " + i.Title + " session's own inbox starts a turn.",
		Unconfirmed: true,
		Ring:        i.ring,
		Check:       i.Check,
		CheckEvery:  SlowCheck,
	}
}

// WhyClosed names the setting that keeps messages from starting a turn, or is "". Any value but
// "accept" does: one that Claude Code does not know holds them for the user's review, as "hold" does.
func (i Inbox) WhyClosed() string {
	for _, file := range i.Files() {
		if value := cli.SettingIn[string](file, i.Setting...); value != "" && value != "accept" {
			return fmt.Sprintf("%s sets %s to %.20q: remove that to let %s be woken", file, i.Setting, value, i.Title)
		}
	}
	return ""
}

// Check is needed because the CLIs reload their settings as they run.
func (i Inbox) Check(context.Context) error {
	if reason := i.WhyClosed(); reason != "" {
		return errors.New(reason)
	}
	return nil
}

func (i Inbox) ring(ctx context.Context, bell string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	inbox, err := i.open(ctx)
	if err == nil {
		defer inbox.Close()
		_, err = io.WriteString(inbox, i.Frames(bell))
	}
	if err != nil {
		return fmt.Errorf("the inbox of %s cannot be reached (%w); restart it with `%s`", i.Title, err, i.Restart)
	}
	return nil
}

func (i Inbox) open(ctx context.Context) (io.WriteCloser, error) {
	if runtime.GOOS != "windows" {
		return Dial(ctx, "unix", i.Socket)
	}
	pipe, err := os.OpenFile(i.Socket, os.O_WRONLY, 0)
	context.AfterFunc(ctx, func() { pipe.Close() })
	return pipe, err
}
