package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"earshot/internal/clock"
	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/presence"
)

const (
	// linkSilence is how long a link that may be dead keeps its folder. It is under
	// presence.OfflineAfter, so that its successor is connected by then.
	linkSilence = 12 * time.Second
	// takePoll is how often a new link looks whether the old one is gone.
	takePoll = 250 * time.Millisecond
)

// A Link is the folder's end of a connection to other machines. It decides what
// is owed and what is let in, and knows no network.
//
// Mail to bob@far waits in the log of that name. An [Outbox] packs it into a
// [Parcel]; the far Link stores that with [Link.Accept] and answers with a
// [Note], which [Link.Heed] records. The carrier may lose, repeat and reorder
// both, as long as it rewinds an Outbox that gets no answer: all that decides
// whether a message is new stands in the logs.
type Link struct {
	folder    Folder
	enrolment enrolment
	token     string
	lastBeat  time.Time // of the link before this one
	scans     *scanCache

	lastTaken  laneMemory[takenParcel]
	knownTicks laneMemory[knownTicks]
	packedTo   laneMemory[int64] // the offset that each Outbox has reached

	mu       sync.Mutex
	status   LinkStatus
	mirrored map[string][]Presence // by machine
	logSizes map[string]int64      // the least that each local log should measure
}

// OpenLink begins the folder's only link. mesh.Mesh.OpenLink documents it.
func (f Folder) OpenLink(machine, mesh string) (*Link, error) {
	host, _ := os.Hostname() // without one, the error below asks for a name
	host, _, _ = strings.Cut(host, ".")
	last := f.enrolment()
	machine, err := ident.ParseMachine(cmp.Or(machine, last.Machine, ident.NameLike(host)))
	if err != nil {
		return nil, err
	}
	mesh, err = ident.ParseMachine(cmp.Or(mesh, last.Mesh, "default"))
	if err != nil {
		return nil, err
	}
	before := f.Profiles.Profile(LinkLog)
	l := &Link{
		folder:    f,
		enrolment: enrolment{Kind: kindLink, Machine: machine, Mesh: mesh},
		token:     rand.Text(),
		lastBeat:  before.Seen,
		scans:     f.loadScanCache(),
		status:    LinkStatus{Machine: machine, Mesh: mesh, State: "connecting"},
		mirrored:  map[string][]Presence{},
		logSizes:  map[string]int64{},
	}
	if l.ownerInDoubt(before) {
		return l, nil
	}
	return l, l.beat()
}

// Take returns once the folder is this link's, or fails if another link lives.
// A carrier that must also wait for the machine's name does that first, so that the waits overlap.
func (l *Link) Take(ctx context.Context) error {
	p := l.folder.Profiles.Profile(LinkLog)
	for l.ownerInDoubt(p) && clock.Sleep(ctx, takePoll) {
		p = l.folder.Profiles.Profile(LinkLog)
	}
	if p.Owner != nil && p.Owner.Token == l.token {
		return nil
	}
	return l.beat()
}

// ownerInDoubt tells a link in another container, which may be dead. Its next heartbeat, or the lack of one, decides.
func (l *Link) ownerInDoubt(p *presence.Profile) bool {
	return l.ownedByAnother(p) && p.Owner.Liveness() == logs.Unknown && p.Seen.Equal(l.lastBeat)
}

func (l *Link) ownedByAnother(p *presence.Profile) bool {
	now := l.folder.Now()
	if !p.HasOwner() || !p.Owned(now) || p.Owner.Token == l.token { // one that cannot be read has no owner, and fails the write
		return false
	}
	return presence.Within(linkSilence, p.Seen, now) || p.Owner.Liveness() == logs.Alive
}

// Names returns the names of this machine and of its mesh.
func (l *Link) Names() (machine, mesh string) { return l.enrolment.Machine, l.enrolment.Mesh }

// Enrol remembers the names, once the mesh has granted them. It returns the
// machine's former name if that was another.
func (l *Link) Enrol() (former string, err error) {
	last := l.folder.enrolment()
	if last == l.enrolment {
		return "", nil
	}
	if last.Machine != l.enrolment.Machine {
		former = last.Machine
	}
	if err := l.folder.Mail.AppendLines(LinkLog, logs.Encode(l.enrolment)); err != nil {
		return "", err
	}
	return former, l.folder.Mail.Sync(LinkLog)
}

// beat keeps the folder as a session keeps a name: in a profile.
func (l *Link) beat() error { return l.writeProfile(presence.Owner{}) }

func (l *Link) writeProfile(owner presence.Owner) error {
	owner.Token = l.token
	owner.Process = logs.Self()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.folder.Profiles.Update(LinkLog, func(p *presence.Profile) error {
		if l.ownedByAnother(p) {
			return fault.RefuseOwned("%s already has a link (pid %d): stop that one first, or set EARSHOT_DIR to another folder", l.folder.Dir, p.Owner.PID)
		}
		*p = presence.Profile{Seen: l.folder.Now(), Owner: &owner, Link: logs.Encode(l.status)}
		return nil
	})
}

// Hold takes the folder, keeps it until ctx ends, and then gives it up. It fails if another link has it.
func (l *Link) Hold(ctx context.Context) error {
	if err := l.Take(ctx); err != nil {
		return err
	}
	for clock.Sleep(ctx, presence.Heartbeat) {
		err := l.beat()
		if errors.Is(err, fault.ErrHeld) {
			return err
		}
		l.folder.Report.Note("the link's heartbeat", err)
	}
	// If this fails, the folder is free once the process is gone.
	l.folder.Report.Note("giving up the link", l.writeProfile(presence.Owner{Left: true}))
	return nil
}

// Report says that the link is connected to a server or, with a problem, why it is not.
func (l *Link) Report(server string, problem error) {
	l.mu.Lock()
	l.status.Server = server
	if problem == nil {
		l.status.State = "connected"
		l.status.Problem = ""
	} else {
		l.status.State = "connecting"
		l.status.Problem = problem.Error()
	}
	l.mu.Unlock()
	l.publishStatus()
}

// publishStatus need not succeed, since [Link.Hold] writes the status again with each heartbeat.
func (l *Link) publishStatus() { l.folder.Report.Note("noting the link's state", l.beat()) }
