package link

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// The server's error codes that the library has no names for.
const (
	codeAccountFull         jetstream.ErrorCode = 10002
	codeNoSuitablePeers     jetstream.ErrorCode = 10005
	codeServerFull          jetstream.ErrorCode = 10023
	codeCannotReserve       jetstream.ErrorCode = 10047
	codeNotClustered        jetstream.ErrorCode = 10074
	codeStreamFull          jetstream.ErrorCode = 10077
	codeMaxBytesRequired    jetstream.ErrorCode = 10113
	codeNoTierForReplicas   jetstream.ErrorCode = 10120
	codeMaxBytesOverAllowed jetstream.ErrorCode = 10122
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	answer, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, answer.ErrorCode)
}

// explainWriteError turns the server's ways of saying that it has no room into errFull.
func explainWriteError(err error) error {
	if hasCode(err, codeAccountFull, codeServerFull, codeStreamFull) {
		return fmt.Errorf("%w (%w)", errFull, err)
	}
	return err
}

// A natsBroker is the broker that a NATS server is. Only connect and subscribe
// change it, and a session calls them before it starts anything else.
type natsBroker struct {
	options      nats.Options
	address      address
	replicas     int
	log          zerolog.Logger
	disconnected chan struct{}

	conn   *nats.Conn
	js     jetstream.JetStream
	bucket jetstream.KeyValue
	puller *puller
	// hadJetStream tells a server that is restarting from one that never offered it.
	hadJetStream bool
}

func newNATSBroker(options nats.Options, a address, replicas int, log zerolog.Logger) *natsBroker {
	b := &natsBroker{options: options, address: a, replicas: replicas, log: log, disconnected: make(chan struct{}, 1)}
	b.options.Name = "earshot " + a.machine
	// An inbox of its own lets the server keep one machine's answers from another.
	b.options.InboxPrefix = "_INBOX.earshot-" + a.machine
	b.options.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
		log.Warn().Err(err).Msg("the server complains")
	}
	b.options.DisconnectedErrCB = func(*nats.Conn, error) { signal(b.disconnected) }
	return b
}

func (b *natsBroker) close() { b.conn.Close() }

func (b *natsBroker) broken() <-chan struct{} { return b.disconnected }

func (b *natsBroker) maxPayload() int {
	const headerRoom = 512
	return max(headerRoom, int(b.conn.MaxPayload())-headerRoom)
}

func (b *natsBroker) connect(ctx context.Context) (connection, error) {
	select {
	case <-b.disconnected:
	default:
	}
	// The library keeps a connection up by itself, until it gives up and closes it.
	if b.conn == nil || b.conn.IsClosed() {
		if err := b.redial(ctx); err != nil {
			return connection{}, err
		}
	}
	if !b.conn.IsConnected() {
		return connection{}, errUnreachable
	}
	stream, err := b.openStream(ctx)
	if b.lacksJetStream(err) {
		return connection{}, fatalError{errors.New("the server offers no JetStream: start it as `nats-server -js`, or enable JetStream for this account")}
	}
	if err != nil {
		return connection{}, fmt.Errorf("opening the stream %s: %w", b.address.stream(), err)
	}
	b.hadJetStream = true
	b.bucket, err = b.openBucket(ctx)
	if err != nil {
		return connection{}, fmt.Errorf("opening the bucket %s: %w", b.address.stream(), err)
	}
	return connection{server: b.conn.ConnectedAddr(), streamCreated: stream.CachedInfo().Created}, nil
}

func (b *natsBroker) redial(ctx context.Context) error {
	conn, err := dial(ctx, b.options)
	if err != nil {
		return err
	}
	b.conn = conn
	b.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(requestTimeout))
	return err
}

// lacksJetStream is never true in a cluster, where another server may be about to offer it.
func (b *natsBroker) lacksJetStream(err error) bool {
	unanswered := errors.Is(err, nats.ErrNoResponders) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
	return unanswered && !b.hadJetStream && b.conn.IsConnected() && b.conn.ConnectedClusterName() == ""
}

func (b *natsBroker) store(ctx context.Context, messages []message) (int, error) {
	var receipts []jetstream.PubAckFuture
	for _, m := range messages {
		receipt, err := b.js.PublishMsgAsync(toNATS(m))
		if err != nil {
			return 0, err
		}
		receipts = append(receipts, receipt)
	}
	for stored, receipt := range receipts {
		select {
		case <-receipt.Ok():
		case err := <-receipt.Err():
			return stored, explainWriteError(err)
		case <-ctx.Done():
			return stored, ctx.Err()
		}
	}
	return len(receipts), nil
}

func toNATS(m message) *nats.Msg {
	msg := nats.NewMsg(m.subject)
	msg.Data = m.data
	if m.part != "" {
		msg.Header.Set(partHeader, m.part)
	}
	if m.replaces {
		msg.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	}
	return msg
}

func (b *natsBroker) holds(ctx context.Context, subject string) (bool, error) {
	// Each call takes its own handle on the stream, since Info writes to it.
	stream, err := b.js.Stream(ctx, b.address.stream())
	if err != nil {
		return false, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return false, err
	}
	return len(info.State.Subjects) > 0, nil
}

func (b *natsBroker) purge(ctx context.Context, subject string) error {
	stream, err := b.js.Stream(ctx, b.address.stream())
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
}

func (b *natsBroker) ownBeacon(ctx context.Context) (storedBeacon, error) {
	entry, err := b.bucket.Get(ctx, b.address.machine)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return storedBeacon{}, nil
	}
	if err != nil {
		return storedBeacon{}, err
	}
	return beaconIn(entry), nil
}

func beaconIn(entry jetstream.KeyValueEntry) storedBeacon {
	return storedBeacon{machine: entry.Key(), value: entry.Value(), revision: entry.Revision()}
}

func (b *natsBroker) putBeacon(ctx context.Context, value []byte, revision uint64) (next uint64, err error) {
	if revision == 0 {
		next, err = b.bucket.Create(ctx, b.address.machine, value)
	} else {
		next, err = b.bucket.Update(ctx, b.address.machine, value, revision)
	}
	return next, explainWriteError(err)
}

func (b *natsBroker) watchBeacons(ctx context.Context, deliver func(storedBeacon), caughtUp func()) error {
	watcher, err := b.bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer watcher.Stop() //nolint:errcheck // the server drops an idle watcher by itself
	for {
		select {
		case entry, open := <-watcher.Updates():
			switch {
			case !open:
				return errors.New("the watch ended")
			case entry == nil:
				caughtUp()
			default:
				deliver(beaconIn(entry))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
