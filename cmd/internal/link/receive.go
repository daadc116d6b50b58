package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/mesh"
	"earshot/mesh/replica"
)

// maxBatch is how many messages can share one sync.
const maxBatch = 64

// receive stores what other machines send, while the next messages are on the line.
func (s *session) receive(ctx context.Context) error {
	incoming := make(chan message, maxBatch)
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		defer close(incoming)
		return s.pullInto(ctx, incoming)
	})
	for first := range incoming {
		batch := []message{first}
		for len(batch) < maxBatch && len(incoming) > 0 {
			batch = append(batch, <-incoming)
		}
		s.receiveBatch(batch)
	}
	return tasks.Wait()
}

func (s *session) pullInto(ctx context.Context, incoming chan<- message) error {
	var w window
	for {
		began := time.Now()
		size := 0
		err := s.broker.pull(ctx, w.size(), func(m message) {
			size += len(m.data)
			incoming <- m
		})
		if err != nil {
			return fmt.Errorf("receiving: %w", err)
		}
		w.record(size, time.Since(began))
	}
}

// answers holds the notes that wait for a sync, by the log's name.
type answers map[string]map[topic]note

func (a answers) add(machine string, n note) {
	t := topic{machine: machine, name: n.Name, kind: answerNote}
	if n.Lost {
		t.kind = lossNote
	}
	if a[n.Name] == nil {
		a[n.Name] = map[topic]note{}
	}
	a[n.Name][t] = n
}

// receiveBatch acknowledges every message, even a mere part or one that could not be
// stored, so that nothing blocks the queue or fills the server. Only a note, sent
// after the sync, releases a sender from its debt.
func (s *session) receiveBatch(batch []message) {
	unsynced := answers{}
	for _, m := range batch {
		machine := senderOf(m.subject)
		whole, err := s.assemblies.add(m)
		if err != nil {
			s.setAside(machine, m.data, err)
		} else if whole != nil {
			s.receiveFrame(machine, whole, unsynced)
		}
	}
	s.syncAndAnswer(unsynced)
	for _, m := range batch {
		m.ack()
	}
}

func (s *session) receiveFrame(machine string, data []byte, unsynced answers) {
	f, err := parseFrame(data)
	err = errors.Join(s.address.checkPeer(machine), err)
	if err != nil {
		s.setAside(machine, data, err)
		return
	}
	if f.Parcel != nil {
		err = s.receiveParcel(machine, f, unsynced)
	}
	for _, n := range f.Notes {
		err = cmp.Or(err, s.folder.Heed(machine, n.Note))
		if n.Gap {
			s.senders.turnAway(replica.Lane{Machine: machine, Name: n.Name}, n.Round)
		}
	}
	if errors.Is(err, mesh.ErrRefused) {
		s.setAside(machine, data, err)
	} else if err != nil {
		s.log.Warn().Err(err).Msgf("cannot store what %s sent; it will come again", machine)
	}
}

func (s *session) receiveParcel(machine string, f frame, unsynced answers) error {
	reject := func(line []byte, reason error) { s.setAside(machine, line, reason) }
	answer, stored, err := s.folder.Accept(machine, *f.Parcel, reject)
	if err != nil {
		return err
	}
	unsynced.add(machine, note{Note: answer, Round: f.Round})
	if stored {
		s.show(answer.Name)
	}
	return nil
}

func (s *session) syncAndAnswer(unsynced answers) {
	for name, notes := range unsynced {
		if err := s.folder.Sync(name); err != nil {
			s.log.Warn().Err(err).Msgf("cannot sync the log of %s; its mail stays owed", name)
			continue
		}
		for t, n := range notes {
			s.notes.add(t, n)
		}
	}
}

func (l *link) setAside(machine string, content []byte, reason error) {
	err := l.folder.SetAside(machine, content, reason)
	l.log.Warn().
		Str("machine", fmt.Sprintf("%.64q", machine)).
		Str("reason", fmt.Sprintf("%.300s", reason)).
		Err(err).
		Msg("set aside bad input; `earshot check` says where it lies")
}
