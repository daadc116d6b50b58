package mesh

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"earshot/internal/clock"
	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
	"earshot/mesh/internal/watchdog"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

// A Chore is more work for the process that keeps the watch. It is called at least every 5 s, so it must
// cost next to nothing while it has nothing to do, and must not block. It reports whether it still has
// something to come, which keeps the process. Whoever gives it work then calls [Mesh.WantWatch].
// isSettling lasts for the minute after a sleep or a reboot, in which the person is not to be called.
type Chore func(isSettling bool) (isPending bool)

// A watcher keeps the watch over all of a folder's open requests, by the rules of package watchdog.
type watcher struct {
	mesh   *Mesh
	keeper presence.Keeper
	chores []Chore
	rules  *watchdog.Watch
	survey survey
	// hasRested says that the last look already found nothing to fall due.
	hasRested bool
}

// KeepWatch writes the notices and raises the alerts that need no live session, and does the chores.
// It returns when nothing more can fall due, another process has the watch, the folder is gone or ctx ends.
func (m *Mesh) KeepWatch(ctx context.Context, chores ...Chore) error {
	// After a sleep, the keeper that has slept too is about to show itself.
	if w := m.profiles.Watch(); w.Keeper != nil && !w.IsKept(m.now()) && w.Keeper.Liveness() == logs.Alive {
		clock.Sleep(ctx, presence.Heartbeat+time.Second)
	}
	w, err := m.takeWatch(chores)
	if w == nil {
		return err
	}
	for next := w.look(); next > 0; next = w.look() {
		if !clock.Sleep(ctx, next) {
			return w.handOver()
		}
	}
	return nil
}

// takeWatch returns nil if another process has it.
func (m *Mesh) takeWatch(chores []Chore) (*watcher, error) {
	if m.isGone() {
		return nil, nil
	}
	w := &watcher{mesh: m, keeper: presence.Keeper{Token: rand.Text(), Process: logs.Self()}, chores: chores, survey: survey{mesh: m}}
	if m.options.Watch != nil {
		w.keeper.Rank = m.options.Watch.Rank(0)
	}
	_, err := m.profiles.UpdateWatch(func(record *presence.Watch) {
		if !record.IsKept(m.now()) || record.Keeper.Rank < w.keeper.Rank {
			w.rules = watchdog.Resume(m.profiles.Findings().Findings, record.Seen, m.clock())
			w.sign(record)
		}
	})
	if err != nil || w.rules == nil {
		return nil, err
	}
	return w, nil
}

// isGone is asked before each write, which would make the folder again.
func (m *Mesh) isGone() bool {
	_, err := os.Lstat(filepath.Dir(m.LogPath(Human)))
	return errors.Is(err, os.ErrNotExist)
}

func (w *watcher) sign(record *presence.Watch) {
	record.Keeper = &w.keeper
	record.Seen = w.mesh.now()
	record.Wanted = true
}

var errTakenOver = errors.New("another process has the watch")

// update changes the record, unless that has become another keeper's.
func (w *watcher) update(change func(*presence.Watch)) (presence.Watch, error) {
	isOwn := false
	record, err := w.mesh.profiles.UpdateWatch(func(record *presence.Watch) {
		isOwn = record.Keeper == nil || record.Keeper.Token == w.keeper.Token
		if isOwn {
			change(record)
		}
	})
	if err == nil && !isOwn {
		return record, errTakenOver
	}
	return record, err
}

// handOver leaves the watch wanted, so that the next earshot process takes it up.
func (w *watcher) handOver() error {
	if w.mesh.isGone() {
		return nil
	}
	_, err := w.update(func(record *presence.Watch) { record.Keeper = nil })
	if errors.Is(err, errTakenOver) {
		return nil
	}
	return err
}

// look does all that is due, and returns the time until the next look. It returns zero when the watch is over.
func (w *watcher) look() time.Duration {
	m := w.mesh
	if m.isGone() {
		return 0
	}
	// Wanted is taken back before the last look. So a process that writes something later asks again, and is heard.
	isLast := w.hasRested
	w.hasRested = false
	record, err := w.update(func(record *presence.Watch) {
		w.sign(record)
		record.Wanted = !isLast
	})
	if errors.Is(err, errTakenOver) {
		return 0
	}
	if err != nil { // as on a full disk, where the sessions only seem to be offline
		m.report.Note("the heartbeat of the watch", err)
		return watchdog.StepEvery
	}

	team := w.survey.team(w.names(record))
	next := w.step(team)
	switch {
	case next > 0 && isLast:
		_, err = w.update(w.sign)
		m.report.Note("the heartbeat of the watch", err)
	case next == 0 && !isLast:
		w.hasRested = true
		return watchdog.StepEvery
	case next == 0:
		return w.rest(team)
	}
	return next
}

// names returns whom to watch. The first keeper of a folder searches the logs for them.
func (w *watcher) names(record presence.Watch) []string {
	if !record.IsComplete {
		askers, err := w.mesh.findAskers()
		w.mesh.report.Note("looking for open requests", err)
		record, _ = w.update(func(record *presence.Watch) { // if it fails, the next look searches again
			record.Names = slices.Compact(slices.Sorted(slices.Values(append(record.Names, askers...))))
			record.IsComplete = err == nil
		})
	}
	return slices.DeleteFunc(record.Names, func(name string) bool { return !ident.IsSpelled(name) || ident.IsRemote(name) })
}

// rest ends the watch, unless it has been asked for again. It keeps the askers' names for [Mesh.stirWatch].
func (w *watcher) rest(team watchdog.Team) time.Duration {
	askers := map[string]bool{}
	for _, request := range team.Open {
		askers[request.From.Name] = true
	}
	for _, stall := range w.mesh.profiles.Findings().Stalls { // an answer stalls with no request open
		askers[stall.Asker] = true
	}
	record, err := w.update(func(record *presence.Watch) {
		if !record.Wanted {
			*record = presence.Watch{Names: slices.Sorted(maps.Keys(askers)), IsComplete: record.IsComplete}
		}
	})
	if err == nil && !record.Wanted || errors.Is(err, errTakenOver) {
		return 0
	}
	return watchdog.StepEvery
}

// step carries out what the rules find, and returns when to go on. It returns zero if nothing can fall due.
func (w *watcher) step(team watchdog.Team) time.Duration {
	m := w.mesh
	outcome := w.rules.Step(m.clock(), team)
	var alerts []Alert
	raise := func(alert Alert) {
		alerts = append(alerts, alert)
		if !outcome.IsAfterGap {
			m.options.OnAlert(alert)
		}
	}
	for _, notice := range outcome.Notices {
		m.storeNotice(notice.Request.Peer, notice.Asker, notice.Notice, "", raise)
	}
	for _, name := range outcome.NotUp {
		alert := Alert{Kind: AlertBlocked, From: name, Text: view.NotUpSentence(name)}
		m.options.BeforeAlert(alert)
		m.report.Note("noting that "+name+" has not come up", m.profiles.Update(name, func(p *presence.Profile) error {
			p.StartHasCalled = true
			return nil
		}))
		raise(alert)
	}
	stalls := view.GroupStalls(outcome.Stalled)
	if len(stalls) > 0 {
		m.options.BeforeAlert(alertOfStalls(stalls))
	}
	isSaved := w.save(outcome.Findings)
	for _, stall := range outcome.Stalled {
		m.options.OnDebug(stall.Asker, "stall of "+stall.Request+": "+stall.Recipient+" "+stall.Why)
	}
	if len(stalls) > 0 {
		raise(alertOfStalls(stalls))
	}
	if outcome.IsAfterGap && len(alerts) > 0 {
		m.options.OnAlert(foldAfterGap(alerts))
	}

	isPending := !isSaved || len(alerts) > 0 || w.survey.hasFailed
	for _, chore := range w.chores {
		isPending = chore(outcome.IsSettling) || isPending
	}
	if isPending && outcome.Next == 0 {
		return watchdog.StepEvery
	}
	return outcome.Next
}

// save reports whether the folder has the findings.
func (w *watcher) save(found mail.Findings) bool {
	err := w.mesh.profiles.UpdateFindings(func(findings *presence.Findings) {
		findings.Findings = found
		findings.Dismissed = slices.DeleteFunc(findings.Dismissed, func(part mail.Part) bool {
			return !slices.ContainsFunc(found.Stalls, func(stall mail.Stall) bool { return stall.Part == part })
		})
	})
	w.mesh.report.Note("saving what the watch has found", err)
	return err == nil
}

// alertOfStalls makes one alert of the stalls that come together, since they mostly have one cause.
func alertOfStalls(stalls []view.Stall) Alert {
	var sentences []string
	for _, stall := range stalls {
		sentences = append(sentences, stall.Text)
	}
	return Alert{Kind: AlertStalled, From: stalls[0].Asker, Text: strings.Join(sentences, " "), ID: stalls[0].ID}
}

// foldAfterGap keeps the kind and the id of the last alert, which is the stall if there is one.
func foldAfterGap(alerts []Alert) Alert {
	if len(alerts) == 1 {
		return alerts[0]
	}
	var sentences []string
	for i, alert := range alerts {
		sentences = append(sentences, view.Gist(Message{Text: alert.Text, Notice: alert.Notice}))
		if i > 0 {
			alerts[i].joins = &alerts[i-1]
		}
	}
	folded := alerts[len(alerts)-1]
	folded.Text = strings.Join(slices.Compact(sentences), " ")
	return folded
}
