package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/launch"
	"earshot/internal/clock"
)

const (
	// wakeableWithin is how long an agent has to come up.
	wakeableWithin = time.Minute
	// lookEvery is how often its profile is read meanwhile, and peekEvery its window.
	lookEvery = 100 * time.Millisecond
	peekEvery = 2 * time.Second
	// joinsWithin is longer than a CLI usually takes to start.
	joinsWithin = 15 * time.Second
)

// A StuckError says that an agent's command runs, and that mail would still not wake it.
type StuckError struct{ Name, Why string }

func (e StuckError) Error() string {
	return fmt.Sprintf("%s runs, but after %.0f s a message would not wake it. %s", e.Name, wakeableWithin.Seconds(), e.Why)
}

const notJoined = "It has not joined earshot: `earshot attach` shows its window, where its CLI may be asking something"

var errEnded = errors.New("its command ended before it could be woken: if it failed, `earshot attach` shows why")

// Await returns once mail would wake an agent. If its CLI no longer has the conversation, it says so and starts a new one.
func (t Team) Await(ctx context.Context, started *Start) error {
	err := t.awaitWakeable(ctx, *started, time.Now().Add(wakeableWithin))
	if !errors.Is(err, errEnded) || started.Resumes == "" {
		return err
	}
	name, m := started.Name, started.member
	screen := t.wordsOnScreen(ctx, name)
	if !slices.ContainsFunc(clis.ByProgram(m.Args[0]).Launch.Gone, func(words string) bool { return strings.Contains(screen, words) }) {
		return fmt.Errorf("%w. If its conversation is the cause, `earshot up --new %s` starts a new one", err, name)
	}
	t.Tell(name, "its conversation "+started.Resumes+" is gone, so it starts a new one")
	t.Launcher.ForgetConversation(m.PlainName, m.Dir)
	if err := t.awaitLeaving(ctx, name); err != nil {
		return err
	}
	*started, err = t.start(ctx, name, m, Options{})
	if err != nil {
		return err
	}
	return t.Await(ctx, started)
}

// awaitWakeable also ends if the command does.
func (t Team) awaitWakeable(ctx context.Context, started Start, deadline time.Time) error {
	name := started.Name
	window := launch.LastWindow(t.Mesh.Dir(), name)
	began := time.Now()
	var hindrance, lastWhy string
	for peeked := began; ; clock.Sleep(ctx, lookEvery) {
		why := t.Mesh.WhyNotWakeable(name)
		if why == "" {
			return nil
		}
		if !t.Mesh.IsOwned(name) {
			why = notJoined
		}
		if time.Since(peeked) >= peekEvery {
			peeked = time.Now()
			name = t.nameIn(window, started.Name)
			told := hindrance
			hindrance = t.questionOf(ctx, started)
			// Much is in the way for a moment while a CLI starts.
			if why == lastWhy && (why != notJoined || time.Since(began) > joinsWithin) {
				hindrance = cmp.Or(hindrance, why)
			}
			lastWhy = why
			if hindrance != "" && hindrance != told {
				t.Tell(started.Name, hindrance)
			}
		}
		hasEnded, err := t.hasEnded(ctx, window, started.Name)
		switch {
		case ctx.Err() != nil:
			return errors.New("it goes on starting, but the wait for it was interrupted")
		case err != nil:
			return err
		case hasEnded:
			return errEnded
		case time.Now().After(deadline):
			return StuckError{Name: name, Why: cmp.Or(hindrance, why)}
		}
	}
}

func (t Team) hasEnded(ctx context.Context, window launch.Window, name string) (bool, error) {
	if window.IsOpen() { // which spares a call of tmux
		return false, nil
	}
	running, err := t.Launcher.Started(ctx, []string{name})
	return len(running) == 0, err
}

// nameIn follows an agent that has joined under another name than its window's.
func (t Team) nameIn(window launch.Window, name string) string {
	if t.Mesh.IsOwned(name) || !window.IsOpen() {
		return name
	}
	for _, other := range t.Mesh.View().Online() {
		if t.Mesh.TerminalOf(other) == window.Terminal {
			return other
		}
	}
	return name
}

// questionOf says what a CLI is asking as it starts, or is "". It quotes nothing of the screen, which is for the person alone.
func (t Team) questionOf(ctx context.Context, started Start) string {
	questions := clis.ByProgram(started.member.Args[0]).Launch.Questions
	if len(questions) == 0 {
		return ""
	}
	screen := t.wordsOnScreen(ctx, started.Name)
	for _, question := range questions {
		if strings.Contains(screen, question.Words) {
			return "It asks " + question.Subject + ": answer in its window, which `earshot attach` leads to"
		}
	}
	return ""
}

// wordsOnScreen undoes the line breaks of a narrow window.
func (t Team) wordsOnScreen(ctx context.Context, name string) string {
	return strings.Join(strings.Fields(t.Launcher.Screen(ctx, name)), " ")
}

// awaitLeaving gives the session of a window that has closed the time to notice, and to give up its name.
func (t Team) awaitLeaving(ctx context.Context, name string) error {
	const patience = 20 * time.Second
	for deadline := time.Now().Add(patience); t.Mesh.IsOwned(name) && time.Now().Before(deadline); {
		if !clock.Sleep(ctx, lookEvery) {
			return ctx.Err()
		}
	}
	return nil
}
