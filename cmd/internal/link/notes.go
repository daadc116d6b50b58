package link

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"earshot/internal/clock"
	"earshot/mesh/replica"
)

const (
	// repeatTicks is when read ticks are sent again although they have not changed.
	repeatTicks = time.Minute
	// notesPerFrame keeps a frame of the longest notes well under maxFrame.
	notesPerFrame = 32
)

type noteKind int

const (
	answerNote noteKind = iota // answers a parcel
	lossNote                   // answers a parcel, and says that earlier mail is lost
	ticksNote                  // says what has been read
)

// A topic is what a note is about. A later note makes up for an earlier one on its topic.
type topic struct {
	machine string
	name    string // of the log
	kind    noteKind
}

// A noteQueue keeps the newest note on each topic until the server has it. A lost
// answer would have its parcel sent again, which on a slow line can take minutes.
type noteQueue struct {
	added chan struct{}

	mu      sync.Mutex
	waiting map[topic]*note
}

func newNoteQueue() *noteQueue {
	return &noteQueue{added: make(chan struct{}, 1), waiting: map[topic]*note{}}
}

func (q *noteQueue) add(t topic, n note) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting[t] = &n
	signal(q.added)
}

// peek returns some of the notes for one machine, or none if the queue is empty.
func (q *noteQueue) peek() (machine string, notes map[topic]*note) {
	q.mu.Lock()
	defer q.mu.Unlock()
	notes = map[topic]*note{}
	for t, n := range q.waiting {
		if machine == "" {
			machine = t.machine
		}
		if t.machine == machine && len(notes) < notesPerFrame {
			notes[t] = n
		}
	}
	return machine, notes
}

// remove takes out those of the notes that have not been replaced since peek.
func (q *noteQueue) remove(notes map[topic]*note) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for t, n := range notes {
		if q.waiting[t] == n {
			delete(q.waiting, t)
		}
	}
}

func (s *session) sendNotes(ctx context.Context) error {
	for ctx.Err() == nil {
		machine, notes := s.notes.peek()
		if len(notes) == 0 {
			select {
			case <-s.notes.added:
			case <-ctx.Done():
			}
			continue
		}
		var f frame
		for _, n := range notes {
			f.Notes = append(f.Notes, *n)
		}
		subject := s.address.noteSubject(machine, s.address.machine)
		if _, err := s.uplink.send(ctx, s.uplink.split(subject, f)); err != nil {
			clock.Sleep(ctx, retryPause)
			continue
		}
		s.notes.remove(notes)
	}
	return ctx.Err()
}

// sentTicks is the last note on a topic of read ticks.
type sentTicks struct {
	note replica.Note
	at   time.Time
	// peerSession is the machine's session then. One that starts another may have lost the note.
	peerSession string
}

func (last sentTicks) isOutdated(current replica.Note, p peer) bool {
	if !reflect.DeepEqual(current, last.note) {
		return true
	}
	return p.online && (p.Session != last.peerSession || time.Since(last.at) > repeatTicks)
}

// queueTicks tells each machine what has been read of its mail.
func (s *session) queueTicks(ctx context.Context) error {
	sent := map[topic]sentTicks{}
	for clock.Sleep(ctx, scanInterval) {
		known := s.peers.all()
		ticks, err := s.folder.Ticks(slices.Collect(maps.Keys(known)))
		if err != nil {
			return err
		}
		for machine, notes := range ticks {
			p := known[machine]
			for _, n := range notes {
				t := topic{machine: machine, name: n.Name, kind: ticksNote}
				if sent[t].isOutdated(n, p) {
					s.notes.add(t, note{Note: n})
					sent[t] = sentTicks{note: n, at: time.Now(), peerSession: p.Session}
				}
			}
		}
	}
	return ctx.Err()
}
