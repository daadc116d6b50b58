package link

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/internal/clock"
)

// scanInterval is how often the link looks for new logs, read marks and changes of presence.
const scanInterval = 500 * time.Millisecond

// A session is a stretch of time in which all is well with the server and the
// folder. The first of its tasks to fail ends it.
type session struct {
	*link
	id         string
	connection connection
	peers      *peers
	announcer  *announcer
}

func (l *link) runSession(ctx context.Context) error {
	connected, err := l.broker.connect(ctx)
	if err != nil {
		return err
	}
	s := &session{link: l, id: rand.Text(), connection: connected, peers: newPeers()}
	s.announcer = newAnnouncer(s)

	tasks, running := errgroup.WithContext(ctx)
	start := func(task func(context.Context) error) {
		tasks.Go(func() error { return task(running) })
	}
	start(s.watchConnection)
	start(func(ctx context.Context) error {
		if err := s.join(ctx); err != nil {
			return err
		}
		start(s.announcer.run)
		start(s.watchFolder)
		start(s.watchPeers)
		start(s.expirePeers)
		start(s.receive)
		start(s.sendParcels)
		start(s.sendNotes)
		start(s.queueTicks)
		return nil
	})
	err = tasks.Wait()
	if ctx.Err() != nil {
		s.announcer.leave()
	}
	return err
}

func (s *session) watchConnection(ctx context.Context) error {
	select {
	case <-s.broker.broken():
		return errUnreachable
	case <-ctx.Done():
		return nil
	}
}

// watchFolder ends the session if the folder is replaced. The next one
// enrols the new folder, and has the other machines check what it holds.
func (s *session) watchFolder(ctx context.Context) error {
	for {
		replaced, err := s.folder.DetectReplacement()
		if err != nil {
			return err
		}
		if replaced {
			return errors.New("the folder, or a log in it, was replaced")
		}
		if !clock.Sleep(ctx, scanInterval) {
			return ctx.Err()
		}
	}
}

// join takes the machine's name, the folder and the machine's mail, in that order.
func (s *session) join(ctx context.Context) error {
	revision, err := s.awaitFreeName(ctx)
	if err != nil {
		return err
	}
	if err := s.folder.Take(ctx); err != nil {
		return err
	}
	if err := s.announcer.claim(ctx, revision); err != nil {
		return err
	}
	former, err := s.folder.Enrol()
	if err != nil {
		return err
	}
	if former != "" {
		s.log.Warn().Msgf("this machine was called %s: mail to that name stays with its senders", former)
	}
	if err := s.broker.subscribe(ctx); err != nil {
		return err
	}
	s.lastProblem = ""
	s.folder.Report(s.connection.server, nil)
	s.log.Info().Msgf("linked to %s as %s, in the mesh %s", s.connection.server, s.address.machine, s.address.mesh)
	return nil
}

// signal wakes whoever waits on a channel with room for one, now or when they next wait.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
