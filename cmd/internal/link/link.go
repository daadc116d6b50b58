// Package link joins a folder to those of other machines through NATS JetStream.
//
// It is only the carrier for [mesh.Link], which holds the rules. One work-queue
// stream has a subject for each pair of machines, and one bucket a key for each
// machine's presence. Nothing in either is relied on: after any fault the link
// starts a new session, which makes them again if need be and sends again what
// the far logs have not confirmed.
package link

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"earshot/cmd/internal/clock"
	"earshot/mesh"
)

// retryPause lies between two attempts to connect.
const retryPause = 500 * time.Millisecond

// Options say where a link goes.
type Options struct {
	// URL names a server, or several with commas between them.
	URL string
	// Machine and Mesh default to the names that the folder last used.
	Machine, Mesh string
	// Replicas applies to a stream that has to be created. Zero means three in a cluster, and otherwise one.
	Replicas int
	Credentials

	Log zerolog.Logger
	// Show, if set, is told of the names that have news to show.
	Show func(names ...string)
}

// A link lasts as long as the process, through any number of sessions.
type link struct {
	Options
	id      string
	folder  *mesh.Link
	conn    *nats.Conn
	dropped chan struct{} // the connection broke
	problem string        // the last one reported
	worked  bool          // a session has once been set up
}

// Run links the folder until ctx ends. It outlasts a server that cannot be
// reached, and fails only for what needs a person, such as a name that is taken.
func Run(ctx context.Context, m *mesh.Mesh, options Options) error {
	connection, err := options.connection()
	if err != nil {
		return err
	}
	l := &link{Options: options, id: rand.Text(), dropped: make(chan struct{}, 1)}
	if l.folder, err = m.OpenLink(options.Machine, options.Mesh); err != nil {
		return err
	}
	if l.Machine, l.Mesh = l.folder.Names(); l.Show == nil {
		l.Show = func(...string) {}
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return l.folder.Hold(ctx) })
	tasks.Go(func() error {
		if err := l.connect(ctx, connection); err != nil || l.conn == nil {
			return err
		}
		defer l.conn.Close()
		return l.keepSessions(ctx)
	})
	return tasks.Wait()
}

func (l *link) keepSessions(ctx context.Context) error {
	for {
		err := l.runSession(ctx)
		noJetStream := errors.Is(err, nats.ErrNoResponders) ||
			errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, mesh.ErrRefused):
			return err
		case l.conn.IsClosed():
			return notLetIn(l.conn.LastError())
		case noJetStream && !l.worked && l.conn.IsConnected() && l.conn.ConnectedClusterName() == "":
			return errors.New("the server offers no JetStream: start it as `nats-server -js`, or enable JetStream for this account")
		}
		l.complain(err)
		clock.Sleep(ctx, retryPause)
	}
}

// complain reports why the link is down, once for as long as the reason stays.
func (l *link) complain(problem error) {
	if problem.Error() != l.problem {
		l.problem = problem.Error()
		l.Log.Warn().Err(problem).Msg("not linked; mail waits, and the link keeps trying")
		l.folder.Report("", problem)
	}
}
