package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"earshot/internal/clock"
)

const (
	mailLifetime   = 7 * 24 * time.Hour
	beaconLifetime = 30 * 24 * time.Hour

	// The most that is reserved, where a stream needs a size. A size is halved
	// until it fits. These are no powers of two, so that something is left over.
	maxStreamBytes = 96 << 20
	maxBucketBytes = 6 << 20
	minReservation = 4 << 10

	clusterReplicas = 3
	// clusterPatience is how long a cluster that is starting has to find its third server.
	clusterPatience = 5 * time.Second
)

// A layout is how a stream is kept on the servers.
type layout struct {
	replicas int
	maxBytes int64 // 0 for no limit
}

// openStream leaves a stream that exists as it is, so that an operator can tune it.
func (b *natsBroker) openStream(ctx context.Context) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, b.address.stream())
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	err = b.create(ctx, maxStreamBytes, func(l layout) (err error) {
		stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
			Name:        b.address.stream(),
			Subjects:    []string{b.address.subject("*", "*", "*")},
			Retention:   jetstream.WorkQueuePolicy,
			Discard:     jetstream.DiscardNew,
			MaxAge:      mailLifetime,
			AllowRollup: true,
			Replicas:    l.replicas,
			MaxBytes:    l.maxBytes,
		})
		return err
	})
	return stream, err
}

func (b *natsBroker) openBucket(ctx context.Context) (jetstream.KeyValue, error) {
	bucket, err := b.js.KeyValue(ctx, b.address.stream())
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	err = b.create(ctx, maxBucketBytes, func(l layout) (err error) {
		bucket, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket:   b.address.stream(),
			TTL:      beaconLifetime,
			Replicas: l.replicas,
			MaxBytes: l.maxBytes,
		})
		return err
	})
	return bucket, err
}

// create tries ever more modest layouts. A client cannot see how many servers
// run JetStream, or how much room they have, so their refusals are the guide.
func (b *natsBroker) create(ctx context.Context, maxBytes int64, try func(layout) error) error {
	l, err := b.firstLayout(ctx, maxBytes)
	if err != nil {
		return err
	}
	began := time.Now()
	for {
		err := try(l)
		mayKeepFewer := b.replicas == 0 && l.replicas > 1
		switch {
		case err == nil:
			return nil
		case hasCode(err, codeMaxBytesRequired) && l.maxBytes == 0:
			l.maxBytes, err = b.fairShare(ctx, l.replicas, maxBytes)
			if err != nil {
				return err
			}
		case isTooLarge(err) && l.maxBytes > minReservation:
			l.maxBytes /= 2
		case hasCode(err, codeNoSuitablePeers) && strings.Contains(err.Error(), "peer offline"):
			return fmt.Errorf("%w: start the missing server, or give --replicas 1", err)
		case mayKeepFewer && hasCode(err, codeNoSuitablePeers) && time.Since(began) < clusterPatience:
			clock.Sleep(ctx, retryPause)
		case mayKeepFewer && (isTooLarge(err) || hasCode(err, codeNoSuitablePeers, codeNotClustered, codeNoTierForReplicas)):
			b.log.Info().Msgf("the server cannot keep %d copies (%v), so it keeps one", l.replicas, err)
			b.replicas = 1
			return b.create(ctx, maxBytes, try)
		case hasCode(err, codeNotClustered):
			return fatalError{fmt.Errorf("the server is in no cluster, so it cannot keep %d copies: leave out --replicas", l.replicas)}
		default:
			return err
		}
	}
}

// firstLayout sets a size in a cluster, whose servers elect no leader once their
// stores are full. Nothing could then be taken off them.
func (b *natsBroker) firstLayout(ctx context.Context, maxBytes int64) (layout, error) {
	if b.conn.ConnectedClusterName() == "" {
		return layout{replicas: cmp.Or(b.replicas, 1)}, nil
	}
	replicas := cmp.Or(b.replicas, clusterReplicas)
	size, err := b.fairShare(ctx, replicas, maxBytes)
	return layout{replicas: replicas, maxBytes: size}, err
}

func isTooLarge(err error) bool {
	return hasCode(err, codeCannotReserve, codeMaxBytesOverAllowed) ||
		hasCode(err, codeNoSuitablePeers) && strings.Contains(err.Error(), "insufficient storage")
}

// fairShare returns a size, up to maxBytes, that leaves half of the account's free room to others.
func (b *natsBroker) fairShare(ctx context.Context, replicas int, maxBytes int64) (int64, error) {
	account, err := b.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	// An account with a limit for each number of copies counts a stream once, and any other counts every copy.
	copies := int64(1)
	tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]
	if !tiered {
		tier = account.Tier
		copies = int64(replicas)
	}
	if tier.Limits.MaxStore < 0 {
		return maxBytes, nil
	}
	free := tier.Limits.MaxStore - int64(tier.ReservedStore)
	return max(minReservation, min(maxBytes, free/copies/2)), nil
}
