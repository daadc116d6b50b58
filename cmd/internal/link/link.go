// Package link joins a folder to those of other machines through NATS JetStream.
//
// It only carries things for [replica.Link], which holds the rules. One work-queue
// stream has subjects for each pair of machines, and one bucket has a key for
// each machine's presence. Nothing in either is relied on: after any fault the
// link starts a new session, which makes them again if need be, and whatever
// the far logs have not confirmed is sent again.
//
// The rest of the package reaches NATS through the broker interface, so its
// timers can be tested on virtual time.
package link

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"earshot/internal/clock"
	"earshot/mesh"
	"earshot/mesh/replica"
)

// retryPause lies between a failed session and the next.
const retryPause = 500 * time.Millisecond

// Options say where a link goes.
type Options struct {
	// URL names a server, or several with commas between them.
	URL string
	// Machine and Mesh default to the names that the folder last used.
	Machine, Mesh string
	// Replicas applies to a stream that has to be created. Zero means three where the servers can keep three, and otherwise one.
	Replicas int
	Credentials

	Log zerolog.Logger
	// Show is told of the names that have news to show.
	Show func(names ...string)
}

// A link lasts as long as the process, through any number of sessions. It holds
// the work in progress, so that a broken connection costs none of it.
type link struct {
	id      string
	address address
	folder  *replica.Link
	broker  broker
	log     zerolog.Logger
	show    func(names ...string)

	uplink     *uplink
	senders    *senders
	notes      *noteQueue
	assemblies *assemblies

	lastProblem string
}

// Run links the folder until ctx ends. It outlasts a server that cannot be
// reached, and fails only for what needs a person, such as a name that is taken.
func Run(ctx context.Context, m *mesh.Mesh, options Options) error {
	connection, err := options.connection()
	if err != nil {
		return err
	}
	folder, err := m.OpenLink(options.Machine, options.Mesh)
	if err != nil {
		return err
	}
	server := newNATSBroker(connection, addressOf(folder), options.Replicas, options.Log)
	defer server.close()
	return newLink(folder, server, options).run(ctx)
}

func newLink(folder *replica.Link, server broker, options Options) *link {
	return &link{
		id:         rand.Text(),
		address:    addressOf(folder),
		folder:     folder,
		broker:     server,
		log:        options.Log,
		show:       options.Show,
		uplink:     newUplink(server),
		senders:    newSenders(),
		notes:      newNoteQueue(),
		assemblies: newAssemblies(),
	}
}

func (l *link) run(ctx context.Context) error {
	defer l.senders.close()
	// The folder is given up last, since a session that ends still writes to it.
	holding, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return l.folder.Hold(holding) })
	tasks.Go(func() error {
		defer giveUp()
		return l.runSessions(ctx)
	})
	return tasks.Wait()
}

func (l *link) runSessions(ctx context.Context) error {
	for {
		err := l.runSession(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if needsPerson(err) {
			return err
		}
		l.reportProblem(err)
		if !clock.Sleep(ctx, retryPause) {
			return nil
		}
	}
}

// reportProblem says why the link is down, once for as long as the reason stays.
func (l *link) reportProblem(problem error) {
	if problem.Error() == l.lastProblem {
		return
	}
	l.lastProblem = problem.Error()
	l.log.Warn().Err(problem).Msg("not linked; mail waits, and the link keeps trying")
	l.folder.Report("", problem)
}

// A fatalError is one that trying again cannot cure.
type fatalError struct{ error }

func needsPerson(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return fatal || errors.Is(err, mesh.ErrRefused)
}
