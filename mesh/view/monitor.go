package view

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/presence"
	"earshot/mesh/mail"
	"earshot/watch"
)

const (
	monitorPoll = 250 * time.Millisecond
	// A name is active while it is online, and for activeFor after its files last changed.
	activeFor = time.Minute
	// An active name is read afresh every rereadEvery, since a process can die without changing a file.
	rereadEvery = time.Second
)

// A Monitor follows the mail and the roster of the whole folder, for a view that stays open.
// It costs next to nothing for names that are not in use. Where file
// events do not work, it may therefore take 10 s to notice that one of thousands is used again.
//
// It is not safe for concurrent use.
type Monitor struct {
	folder Folder
	feed   *feed
	files  *watch.Folders

	names  map[string]*monitored
	active map[string]*monitored
	pauses presence.Pauses
	// unswept is what is left of this round of checks, and sweptAt when the last of them was made.
	unswept []string
	sweptAt time.Time

	// Each of these is nil while it has to be made again.
	roster, offline []Agent
	mail            *[]Entry

	// stalls and found were read at stallsAt, from a file with the stamp findings.
	stalls   []Stall
	found    []mail.Stall
	stallsAt time.Time
	findings fileStamp
}

// A monitored name is as it was when its files were last read.
type monitored struct {
	name   string
	stamps fileStamps
	// changedAt is when those last changed, and readAt when they were last read.
	changedAt, readAt time.Time
	// behind is set while its log has more than the feed has taken.
	behind bool
	agent  Agent
	listed bool
}

type fileStamps struct{ log, profile fileStamp }

// A fileStamp is zero for a file that does not exist.
type fileStamp struct{ size, modified int64 }

func stampOf(path string) fileStamp {
	info, err := os.Lstat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{size: info.Size(), modified: info.ModTime().UnixNano()}
}

// Monitor starts where a [Monitor.Cursor] stood or, for "", now. Start it before asking for
// the history and drop repeated ids, and nothing is missed. Close it when done.
func (f Folder) Monitor(cursor string) (*Monitor, error) {
	names, err := f.Profiles.Names()
	if err != nil {
		return nil, err
	}
	w := &Monitor{folder: f, names: map[string]*monitored{}, active: map[string]*monitored{}, pauses: f.Profiles.Pauses(), sweptAt: time.Now()}
	for _, name := range append(names, ident.Human, ident.Script, ident.Changes) {
		w.track(name).stamps = w.stamps(name)
	}
	w.feed, err = f.newFeed(cursor, append(names, ident.Changes))
	if err != nil {
		return nil, err
	}
	for _, n := range w.names {
		w.describe(n)
		n.behind = cursor != ""
		if w.isActive(n) {
			w.active[n.name] = n
		}
	}
	log, profile := f.Mail.Path(ident.Human), f.Profiles.Path(ident.Human)
	w.files = f.Changes.WatchFolders([]string{filepath.Dir(log), filepath.Dir(profile)}, []string{filepath.Ext(log), filepath.Ext(profile)}, monitorPoll)
	return w, nil
}

// Close ends the monitor.
func (w *Monitor) Close() { w.files.Close() }

// Wait returns true when it is time to call Next again, and false when ctx ends.
func (w *Monitor) Wait(ctx context.Context) bool {
	const gather = 20 * time.Millisecond // so that a burst is one update, and a send has written all its copies
	if !w.files.Wait(ctx) {
		return false
	}
	time.Sleep(gather)
	return true
}

// Cursor says where the monitor stands.
func (w *Monitor) Cursor() string { return w.feed.cursor() }

// Next returns what has happened, and brings Agents and Needs up to date. Each message comes once, but for one whose
// copies came from another machine out of turn, or whose log was just rotated. A large backlog takes several calls.
func (w *Monitor) Next() (events []Event, err error) {
	l := w.folder.newLookup()
	defer l.Close()
	err = w.look(func(name string, log *mailbox.Log, at *feedPosition) {
		events = mergeByID(events, l.readEvents(name, log, at))
	})
	return events, err
}

// Skip is Next for a view that shows no events, and so need not pay for them. It reports whether any log has grown.
func (w *Monitor) Skip() (grown bool, err error) {
	err = w.look(func(_ string, log *mailbox.Log, at *feedPosition) {
		if end := log.End(); end > at.Offset {
			at.Checkpoint = log.CheckpointAt(end)
			grown = true
		}
	})
	return grown, err
}

// A logReader moves a position on through a name's log.
type logReader func(name string, log *mailbox.Log, at *feedPosition)

// look reads the active names.
func (w *Monitor) look(read logReader) error {
	if w.files.Lapsed() {
		w.activateChanged()
	}
	for _, path := range w.files.Changed() {
		w.activate(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	err := w.sweep()
	w.notePauses()

	// Reading a name activates those that it wrote to, which are then read in the same call.
	checked := map[string]bool{}
	for len(checked) < len(w.active) {
		for _, name := range slices.Sorted(maps.Keys(w.active)) {
			if !checked[name] {
				checked[name] = true
				w.check(w.active[name], read)
			}
		}
	}
	w.feed.resumed = nil
	maps.DeleteFunc(w.active, func(_ string, n *monitored) bool { return !w.isActive(n) })
	return err
}

// Agents returns the roster as of the last Next. Do not change it.
func (w *Monitor) Agents() []Agent {
	if w.offline == nil {
		w.offline = listed(w.names, false)
	}
	if w.roster == nil {
		w.roster = append(listed(w.active, true), w.offline...)
	}
	return w.roster
}

// listed returns the online or the offline part of the roster.
func listed(names map[string]*monitored, online bool) []Agent {
	agents := []Agent{}
	for _, n := range names {
		if n.listed && n.agent.Online == online {
			agents = append(agents, n.agent)
		}
	}
	slices.SortFunc(agents, rosterOrder)
	return agents
}

// Needs returns what waits for the person, as of the last Next. Do not change it.
func (w *Monitor) Needs() Needs {
	if w.mail == nil {
		mail, err := w.folder.mailForHuman()
		w.folder.Report.Note("reading the mail to "+ident.Human, err)
		w.mail = &mail
	}
	// A stall also ends by a line in a log, but seldom so soon that it is worth following those.
	if stamp := stampOf(w.folder.Profiles.FindingsPath()); stamp != w.findings || len(w.stalls) > 0 && time.Since(w.stallsAt) >= rereadEvery {
		w.findings = stamp
		w.stalls = w.folder.Stalls()
		w.found = w.folder.Profiles.Findings().Stalls
		w.stallsAt = time.Now()
	}
	return newNeeds(*w.mail, w.Agents(), w.stalls, w.found)
}

func (w *Monitor) track(name string) *monitored {
	if w.names[name] == nil {
		w.names[name] = &monitored{name: name}
	}
	return w.names[name]
}

func (w *Monitor) stamps(name string) fileStamps {
	return fileStamps{log: stampOf(w.folder.Mail.Path(name)), profile: stampOf(w.folder.Profiles.Path(name))}
}

// activate has a name read at the next look.
func (w *Monitor) activate(name string) {
	if !ident.IsSpelled(name) {
		return
	}
	n := w.track(name)
	n.changedAt = time.Now()
	n.readAt = time.Time{}
	w.active[name] = n
}

func (w *Monitor) isActive(n *monitored) bool {
	// The person's commands and scripts write without ever being online.
	always := n.name == ident.Human || n.name == ident.Script || n.name == ident.Changes
	return always || n.agent.Online || n.behind || n.agent.IsStarting && !n.agent.NotUp || time.Since(n.changedAt) < activeFor
}

func (w *Monitor) notePauses() {
	pauses := w.folder.Profiles.Pauses()
	if pauses.All == w.pauses.All && maps.Equal(pauses.Agents, w.pauses.Agents) {
		return
	}
	w.pauses = pauses
	for _, n := range w.names {
		w.describe(n)
	}
}

// check reads an active name's files, if they have changed or it is time to.
func (w *Monitor) check(n *monitored, read logReader) {
	stamps := w.stamps(n.name)
	if stamps == n.stamps && !n.behind && time.Since(n.readAt) < rereadEvery {
		return
	}
	if stamps != n.stamps {
		n.changedAt = time.Now()
	}
	if n.name == ident.Human && stamps.log != n.stamps.log {
		w.mail = nil
	}
	n.stamps = stamps
	n.readAt = time.Now()
	n.behind = false
	w.feed.read(n.name, func(log *mailbox.Log, at *feedPosition) { w.readLog(n, log, at, read) })
	w.describe(n)
}

func (w *Monitor) readLog(n *monitored, log *mailbox.Log, at *feedPosition, read logReader) {
	from := at.Offset
	read(n.name, log, at)
	n.behind = at.Offset < log.Size()
	if at.Offset == from {
		return
	}
	n.changedAt = time.Now()
	// Where file events fail, this is what shows mail to a long-unused name at once. In a flood the sweep finds the rest.
	const mostLines = 64
	sent := mailbox.Parsed(log.Backward(from, at.Offset, mailbox.SentLines), mailbox.ParseRecord)
	for r := range mailbox.AtMost(mostLines, sent) {
		for _, recipient := range r.Recipients {
			w.activate(recipient)
		}
	}
}

// describe renews a name's entry in the roster.
func (w *Monitor) describe(n *monitored) {
	if n.name == ident.Changes {
		return
	}
	p := w.folder.Profiles.Profile(n.name)
	agent := w.folder.Counted(w.folder.describeProfile(n.name, p, w.pauses))
	onRoster := isListed(agent, p) && n.stamps != fileStamps{}
	if onRoster == n.listed && reflect.DeepEqual(agent, n.agent) {
		return
	}
	if !agent.Online || !n.agent.Online {
		w.offline = nil
	}
	if n.name == ident.Human {
		w.mail = nil
	}
	w.roster = nil
	n.agent = agent
	n.listed = onRoster
	if agent.Online {
		w.active[n.name] = n
	}
}
