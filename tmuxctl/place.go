package tmuxctl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	panesPerWindow = 6

	// Meeting a server on its way out and finding no room in a small window both
	// look like a refusal, and both pass.
	maxAttempts = 5
	// splitAttempts is the number after which a window counts as too small to split.
	splitAttempts = 2
	retryDelay    = 20 * time.Millisecond

	// tiledPrefix keeps the name of a window with one tiled pane apart from that of a window with the same title.
	tiledPrefix = "✉"

	// placeholderName marks the program that a new session starts with.
	placeholderName = "earshot-placeholder"
)

// A placement says where a new pane goes.
type placement int

const (
	tiledWindow    placement = iota // among others, in a window that has room
	newTiledWindow                  // first in a window that later ones may share
	ownWindow
	overviewWindow
)

// place returns once the pane runs, and reports whether this call started it.
func (s Session) place(ctx context.Context, pane Pane, where placement) (bool, error) {
	startID := rand.Text()
	refusals := 0
	if pane.Overview {
		where = overviewWindow
	}
	for {
		now, err := s.readOrCreate(ctx)
		if err != nil {
			return false, err
		}
		existing, _ := now.find(pane.Key)
		if existing.startID == startID {
			return true, nil // the last attempt worked, and its error was a hook's
		}
		if now.isRunning(pane) {
			return false, nil
		}
		if where == tiledWindow && refusals >= splitAttempts {
			where = newTiledWindow
		}
		added, err := s.changeIfAsRead(ctx, now, s.startCommands(now, pane, where, startID))
		if added {
			return true, nil
		}
		if err == nil {
			continue // another caller was quicker
		}
		refusals++
		if refusals == maxAttempts {
			return false, err
		}
		time.Sleep(retryDelay)
	}
}

// readOrCreate returns the state of the session, which it first creates if need be.
func (s Session) readOrCreate(ctx context.Context) (state, error) {
	var createErr error
	for attempt := 0; ; attempt++ {
		now, err := s.readState(ctx)
		if err != nil || len(now.panes) > 0 {
			return now, err
		}
		if attempt == maxAttempts {
			if createErr == nil {
				createErr = refusal("no session " + s.name() + " stays open at " + s.socketPath())
			}
			return state{}, createErr
		}
		time.Sleep(time.Duration(attempt) * retryDelay)
		// Only the next look tells whether this worked: a hook may fail, or another caller win.
		createErr = s.create(ctx)
		if errors.Is(createErr, ErrExitsUnattached) {
			return state{}, createErr
		}
	}
}

// create makes the session, with a placeholder in its one pane. The user's hooks
// cannot be kept from running here, and other callers may see the session before
// it is styled. So the real work is left to place, whoever gets there first.
func (s Session) create(ctx context.Context) error {
	placeholder := Pane{Command: []string{"/bin/sh", "-c", "read line", placeholderName}}
	out, err := s.run(ctx,
		placeholder.spawn("new-session", "-d", "-s", s.name(), "-x", "160", "-y", "48"),
		command{"set-option", "-t", s.target(), "destroy-unattached", "off"},
		// tmux 3.2 makes the first window 80 by 24, whatever it is told.
		command{"resize-window", "-t", s.target(), "-x", "160", "-y", "48"},
		command{"set-option", "-u", "-w", "-t", s.target(), "window-size"},
		askIfExitsUnattached)
	if exitsUnattached(out) {
		return ErrExitsUnattached
	}
	return err
}

// changeIfAsRead runs a script, unless the session has changed since now was read.
func (s Session) changeIfAsRead(ctx context.Context, now state, script []command) (bool, error) {
	revision := rand.Text()
	done := "changed " + revision
	script = slices.Concat([]command{s.setRevision(revision)}, script, []command{{"display-message", "-p", done}})

	// Without hooks the server runs a script without a pause, which makes this a
	// compare-and-swap on the revision: there is no lock for a killed process to leave.
	unchanged := fmt.Sprintf("#{==:#{%s},%s}", revisionOption, now.revision)
	guarded := command{"if-shell", "-F", "-t", s.target(), unchanged, source(script...)}
	out, err := s.change(ctx, s.withoutHooks(guarded)...)
	if err != nil {
		// A failing hook of the user's makes a lost race look like a refusal.
		after, _ := s.readState(ctx)
		if !slices.Contains([]string{"", now.revision, revision}, after.revision) {
			err = nil
		}
	}
	return strings.Contains(out, done), err
}

// windowNamer replaces what tmux 3.7 refuses in a window's name, and what no target could name in any version.
var windowNamer = strings.NewReplacer(".", "_", ":", "_")

// startCommands start the pane in the best place that the session has for it.
func (s Session) startCommands(now state, pane Pane, where placement, startID string) []command {
	if dead, found := now.find(pane.Key); found {
		script := []command{
			{"set-option", "-q", "-u", "-p", "-t", dead.id, "remain-on-exit"}, // see CloseOwnPane
			pane.spawn("respawn-pane", "-k", "-t", dead.id),
		}
		return append(script, pane.styleCommands(dead.id, startID)...)
	}

	if room, found := now.room(); found && where == tiledWindow {
		// At full width the new pane is the bottom one, so it can be addressed without selecting it.
		script := []command{pane.spawn("split-window", "-d", "-f", "-t", room.window)}
		script = append(script, pane.styleCommands(room.window+".{bottom}", startID)...)
		script = append(script, retile(room.window)...)
		if room.zoomed {
			script = append(script, command{"resize-pane", "-Z", "-t", room.window})
		}
		return script
	}

	windowName := literal(windowNamer.Replace(pane.Title))
	if where == tiledWindow || where == newTiledWindow {
		windowName = tiledPrefix + " " + windowName
	}
	var script []command
	target := s.target() + "{end}"
	if placeholder, found := now.placeholder(); found {
		target = placeholder.id
		script = append(s.styleCommands(),
			pane.spawn("respawn-pane", "-k", "-t", target),
			command{"rename-window", "-t", target, windowName})
	} else if where == overviewWindow && now.panes[0].tag != "" { // the user's own windows keep their numbers
		target = s.target() + "{start}"
		script = append(script, pane.spawn("new-window", "-d", "-b", "-t", target, "-n", windowName))
	} else {
		script = append(script, pane.spawn("new-window", "-d", "-a", "-t", target, "-n", windowName))
	}
	if where == overviewWindow {
		script = append(script, s.uncoverBanner())
	}
	script = append(script, windowStyleCommands(target, where)...)
	script = append(script, pane.styleCommands(target, startID)...)
	if !now.attached && !now.hasOwnPane() && where != overviewWindow {
		// The session was restored, or a hook has added to it: it would open on a shell, or on the overview.
		script = append(script, command{"select-window", "-t", target})
	}
	return script
}
