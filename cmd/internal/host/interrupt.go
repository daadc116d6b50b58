package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"earshot/internal/clock"
	"earshot/mesh"
)

// ErrOnDialog is why a blocked CLI is not interrupted: that would answer a dialog which nobody has read.
var ErrOnDialog = errors.New("it is on a dialog, and runs nothing until that is answered: refuse it on the board or in its terminal")

// A cannotInterrupt is the reason why earshot has no way into a CLI's turn.
type cannotInterrupt string

func (e cannotInterrupt) Error() string { return string(e) + ": interrupt it in its own terminal" }
func (cannotInterrupt) Unwrap() error   { return errors.ErrUnsupported }

// NoInterrupt is for a session whose turn earshot cannot end.
func NoInterrupt(reason string) mesh.Interrupter {
	return func(context.Context) (bool, error) { return false, cannotInterrupt(reason) }
}

// InterruptByEscape is for a CLI without an API. Activity must know what it does now, and may be given an empty screen.
// It types one Esc, and only during a turn: a second one, or one at rest, can erase a draft.
func InterruptByEscape(title string, activity func(Screen) mesh.Activity) mesh.Interrupter {
	return func(ctx context.Context) (wasWorking bool, err error) {
		pane := parentPane()
		screen, paneErr := readPane(ctx, pane)
		switch state := activity(screen); {
		case state == mesh.Idle:
			return false, nil
		case state == mesh.Blocked:
			return true, ErrOnDialog
		case state == mesh.Working && paneErr != nil:
			return true, fmt.Errorf("%w: interrupt it in its own terminal", paneErr)
		case paneErr != nil: // its hooks may know that it is at rest
			return false, cannotInterrupt(paneErr.Error())
		case state != mesh.Working:
			return false, cannotInterrupt(title + " does not show whether it is working, so no key was typed")
		}
		if _, err := tmux(ctx, "-S", pane.Socket, "send-keys", "-t", pane.Pane, "Escape"); err != nil {
			return true, err
		}
		return true, awaitIdle(ctx, activity)
	}
}

// awaitIdle wants several looks to agree, since the end of one turn can start another.
func awaitIdle(ctx context.Context, activity func(Screen) mesh.Activity) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for idleLooks := 0; idleLooks < 3; idleLooks++ {
		clock.Sleep(ctx, lookEvery)
		if ctx.Err() != nil {
			return errors.New("Esc was typed, but it is not idle 5 s later: look at its terminal") //nolint:staticcheck // Esc is a name
		}
		if activity(ParentScreen(ctx)) != mesh.Idle {
			idleLooks = -1
		}
	}
	return nil
}
