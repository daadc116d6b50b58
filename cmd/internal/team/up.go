package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/internal/clock"
	"earshot/mesh"
)

// An Outcome is what `up` has made of one agent.
type Outcome struct {
	Name string `json:"name"`
	// Start is "running" if it ran already, "resumed" or "new". It is empty if the agent was not started.
	Start    string `json:"start,omitempty"`
	Wakeable bool   `json:"wakeable"`
	// Why says what keeps it from being that.
	Why string `json:"why,omitempty"`
	Err error  `json:"-"`
}

// Up starts the members that do not run, side by side, and returns once each can be woken, has failed or is stuck.
// If it can be foreseen that one cannot start, that is the error, and nothing has been started or made.
func (t Team) Up(ctx context.Context, members []Member, options Options) ([]Outcome, error) {
	began := time.Now()
	if err := t.locked(ctx, gitLock, func() error { return t.foresee(ctx, members, options) }); err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(members))
	var all sync.WaitGroup
	for i, m := range members {
		all.Go(func() {
			o := &outcomes[i]
			o.Name = m.Name
			o.Err = t.inTurn(ctx, m, func() error { return t.bringUp(ctx, m, options, began, o) })
			if o.Err != nil && o.Start == "" && ctx.Err() != nil {
				o.Err = errors.New("it was not started, since `earshot up` was interrupted. The next one goes on from there")
			}
			o.Wakeable = o.Err == nil
			if !o.Wakeable {
				o.Why = o.Err.Error()
				t.Tell(o.Name, "not ready")
			} else if o.Start != "running" {
				t.Tell(o.Name, "ready")
			}
		})
	}
	all.Wait()
	return outcomes, nil
}

// inTurn runs do under a member's lock, and explains a long wait for that, as behind a setup.
func (t Team) inTurn(ctx context.Context, m Member, do func() error) error {
	waiting := time.AfterFunc(peekEvery, func() { t.Tell(m.Name, "waiting for another earshot, which is starting it") })
	defer waiting.Stop()
	return t.locked(ctx, m.PlainName, func() error {
		waiting.Stop()
		return do()
	})
}

func (t Team) foresee(ctx context.Context, members []Member, options Options) error {
	var problems, others []string
	for _, m := range members {
		switch err := t.obstacleOf(ctx, m, options); {
		case errors.Is(err, mesh.ErrRefused):
			problems = append(problems, m.Name+": "+err.Error())
		case err != nil:
			return err
		default:
			others = append(others, m.Name)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	remedy := ""
	if len(others) > 0 {
		remedy = "\nTo start only the others: " + render.ShellWords(append([]string{"earshot", "up"}, others...)...)
	}
	return refusal.Errorf("nothing was started.\n%s%s", strings.Join(problems, "\n"), remedy)
}

func (t Team) obstacleOf(ctx context.Context, m Member, options Options) error {
	name, now, err := t.presenceOf(ctx, m)
	switch {
	case err != nil:
		return err
	case now == byHand && options.Restart:
		return refusal.Errorf("%s has no window from `earshot up`, so it cannot be restarted: end it in its own terminal", name)
	case now == byHand:
		return nil
	case now == running && !options.Restart:
		if current, found := t.Launcher.LastCommand(name); found && !cli.IsDir(current.Dir) {
			return refusal.Errorf("it runs in %s, which is gone: run `earshot stop %s`, and then `earshot up` again", short(current.Dir), name)
		}
		return nil
	}
	if err := t.checkProgram(m); err != nil || m.Worktree == "" {
		return err
	}
	_, err = t.planWorktree(ctx, m.Worktree)
	return err
}

// A presence says whether an agent runs.
type presence int

const (
	absent presence = iota
	// leaving has a session whose window has closed.
	leaving
	running
	// byHand has a session in this place that earshot did not start.
	byHand
	// taken has its name used in another place, or in this one before it was moved. It comes with an error.
	taken
)

// presenceOf also returns a member's name. It refuses one that another place is using, as a second clone may be.
func (t Team) presenceOf(ctx context.Context, m Member) (string, presence, error) {
	name, err := t.Mesh.NameIn(t.projectOf(m), m.Name)
	if err != nil {
		return "", absent, err
	}
	earlier := t.lastNameOf(m)
	live, err := t.Launcher.Started(ctx, []string{cmp.Or(earlier, name), name})
	if err != nil {
		return "", absent, err
	}
	window := launch.LastWindow(t.Mesh.Dir(), name)
	session := t.Mesh.LastSession(name)
	isHere := func(dir string) bool { return dir == m.Dir || dir != "" && Find(dir).Key == t.Place.Key }
	elsewhere := session.Cwd
	switch {
	case len(live) > 0 && (live[0] == earlier || isHere(window.Dir)):
		return live[0], running, nil
	case len(live) > 0:
		elsewhere = window.Dir
	case !t.Mesh.IsOwned(name):
		return name, absent, nil
	case window.Name != "" && session.Terminal == window.Terminal:
		return name, leaving, nil
	case isHere(session.Cwd):
		return name, byHand, nil
	}
	return name, taken, refusal.Errorf("an agent in %s has the name %s: end that one, or give this one another name", cmp.Or(elsewhere, "another place"), name)
}

// lastNameOf returns the name under which a member was last started, or "" if another place has used that since.
func (t Team) lastNameOf(m Member) string {
	own, _ := t.Launcher.LastCommandIn(t.Place.Key, m.PlainName)
	if latest, _ := t.Launcher.LastCommand(own.Name); latest.Team != t.Place.Key {
		return ""
	}
	return own.Name
}

// bringUp needs the agent's lock.
func (t Team) bringUp(ctx context.Context, m Member, options Options, began time.Time, o *Outcome) error {
	name, now, err := t.presenceOf(ctx, m)
	if err != nil {
		return err
	}
	o.Name = name
	switch {
	case now == byHand:
		o.Start = "running"
		t.Tell(name, "runs in a terminal of its own, and so without what `up` would give it")
		return t.awaitByHand(ctx, name, began.Add(wakeableWithin))
	case now == running && !options.Restart:
		o.Start = "running"
		t.Tell(name, t.describeRunning(name, m))
		return t.awaitWakeable(ctx, Start{Name: name, member: m}, began.Add(wakeableWithin))
	case now == running:
		t.Tell(name, "stopping")
		err = t.Stop(ctx, name)
	case now == leaving:
		err = t.awaitLeaving(ctx, name)
	}
	if err != nil {
		return err
	}
	_, ranBefore := t.Launcher.LastCommandIn(t.Place.Key, m.PlainName)
	if last, found := t.Launcher.LastCommand(name); found && !cli.IsDir(last.Dir) {
		ranBefore = true // and its repository may have been moved since
	}
	started, err := t.start(ctx, name, m, options)
	if err != nil {
		return err
	}
	o.Name = started.Name
	t.Tell(o.Name, started.Describe(options.Resume && ranBefore))
	t.remark(hookProblemOf(m))
	err = t.Await(ctx, &started)
	o.Start = "new"
	if started.Resumes != "" {
		o.Start = "resumed"
	}
	return err
}

func (t Team) awaitByHand(ctx context.Context, name string, deadline time.Time) error {
	for {
		why := t.Mesh.WhyNotWakeable(name)
		switch {
		case why == "":
			return nil
		case time.Now().After(deadline):
			return StuckError{Name: name, Why: why}
		case !clock.Sleep(ctx, lookEvery):
			return ctx.Err()
		}
	}
}

func (t Team) describeRunning(name string, m Member) string {
	current, _ := t.Launcher.LastCommand(name)
	if slices.Equal(current.Args, m.Args) && current.Role == m.Role && current.Dir == m.Dir {
		return "runs already"
	}
	return "runs with another command, role or folder: `earshot stop " + name + "`, and the next `up` gives it the new one"
}

// Describe says with what conversation the agent starts, and why with a new one if an earlier one was wanted.
func (s Start) Describe(wantsEarlier bool) string {
	program := render.ShellWords(s.member.Args[0])
	where := " in " + short(s.member.Dir)
	switch {
	case s.Resumes != "":
		return "resuming its conversation with " + program + where
	case !wantsEarlier:
		return "starting " + program + where
	case clis.ByProgram(s.member.Args[0]).Launch.Resuming == nil:
		return "starting " + program + " afresh" + where + ", since earshot cannot resume that program"
	}
	return "starting " + program + " afresh" + where + ", since it has had no conversation there"
}

// hookProblemOf is told at the start, since without hooks a CLI may never be named, or told its role.
func hookProblemOf(m Member) string {
	info := clis.ByProgram(m.Args[0]).Info
	if info == nil || info.HookProblem == nil {
		return ""
	}
	if problem := info.HookProblem(); problem != "" {
		return info.Title + ": " + problem
	}
	return ""
}

// RemarkOnDropped names the agents that still run, although they have been renamed or removed in the file.
func (t Team) RemarkOnDropped(members []Member) {
	dropped := slices.DeleteFunc(t.Started(), func(m Member) bool {
		return !m.IsFromFile || slices.ContainsFunc(members, func(named Member) bool { return named.PlainName == m.PlainName })
	})
	for _, name := range Names(dropped) {
		if launch.LastWindow(t.Mesh.Dir(), name).IsOpen() {
			t.remark(fmt.Sprintf("%s is no longer in %s, and goes on running: `earshot stop %[1]s` ends it", name, FileName))
		}
	}
}

// RemarkOnSharing says once that several members edit the same files.
func (t Team) RemarkOnSharing(ctx context.Context, members []Member) {
	sharers := map[string][]string{}
	for _, m := range members {
		if m.Worktree == "" {
			checkout := Find(m.Dir).Here
			sharers[checkout] = append(sharers[checkout], m.Name)
		}
	}
	_ = t.locked(ctx, gitLock, func() error { // at worst it is said again
		return t.changeHistory(func(h *history) {
			for _, checkout := range slices.Sorted(maps.Keys(sharers)) {
				names := slices.Sorted(slices.Values(sharers[checkout]))
				remark := fmt.Sprintf("%s share %s, so each can overwrite another's edits. With `worktree = true` or `run --worktree`, an agent gets a checkout of its own.",
					strings.Join(names, ", "), short(checkout))
				if len(names) > 1 && !slices.Contains(h.Remarks, remark) {
					h.Remarks = append(h.Remarks, remark)
					t.remark(remark)
				}
			}
		})
	})
}
