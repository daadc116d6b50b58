package link

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"earshot/logs"
)

// A puller asks the server for this machine's messages. The library's ways of
// doing so will not do on a slow line: Consume cannot change how much it asks
// for, and Fetch drops what is still on the line a second after it expires.
type puller struct {
	conn *nats.Conn
	// subject takes the requests. Each is answered under inbox and its own number.
	subject  string
	inbox    string
	answers  *nats.Subscription
	requests int
}

type pullRequest struct {
	Batch    int           `json:"batch"`
	MaxBytes int           `json:"max_bytes,omitempty"`
	Expires  time.Duration `json:"expires"`
}

// errTooLarge means that the next message alone is more than was asked for.
var errTooLarge = errors.New("the next message is too large")

// subscribe replaces the consumer, since a new one gets at once, and in order, what the old one left unacknowledged.
func (b *natsBroker) subscribe(ctx context.Context) error {
	if b.puller != nil {
		_ = b.puller.answers.Unsubscribe() // fails only if its connection is gone
	}
	stream, name := b.address.stream(), b.address.machine
	err := b.js.DeleteConsumer(ctx, stream, name)
	if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return fmt.Errorf("replacing the consumer %s: %w", name, err)
	}
	_, err = b.js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable:           name,
		FilterSubject:     b.address.subject(name, "*", "*"),
		InactiveThreshold: time.Hour,
	})
	if err != nil {
		return fmt.Errorf("creating the consumer %s: %w", name, err)
	}
	inbox := b.conn.NewInbox() + "."
	answers, err := b.conn.SubscribeSync(inbox + "*")
	if err != nil {
		return err
	}
	b.puller = &puller{
		conn:    b.conn,
		subject: jetstream.DefaultAPIPrefix + "CONSUMER.MSG.NEXT." + stream + "." + name,
		inbox:   inbox,
		answers: answers,
	}
	return nil
}

func (b *natsBroker) pull(ctx context.Context, maxBytes int, deliver func(message)) error {
	err := b.puller.request(ctx, pullRequest{Batch: maxBatch, MaxBytes: maxBytes, Expires: heartbeat}, deliver)
	if errors.Is(err, errTooLarge) {
		return b.puller.request(ctx, pullRequest{Batch: 1, Expires: heartbeat}, deliver)
	}
	return err
}

// request returns when the server has sent all that it will for one request.
func (p *puller) request(ctx context.Context, r pullRequest, deliver func(message)) error {
	p.requests++
	replyTo := p.inbox + strconv.Itoa(p.requests)
	if err := p.conn.PublishRequest(p.subject, replyTo, logs.Encode(r)); err != nil {
		return err
	}
	count, size := 0, 0
	for count < r.Batch && (r.MaxBytes == 0 || size < r.MaxBytes) {
		msg, err := p.next(ctx)
		if err != nil {
			return err
		}
		if msg.Subject == replyTo {
			return explainEnd(msg.Header, count)
		}
		if strings.HasPrefix(msg.Subject, p.inbox) {
			continue // the end of an earlier request
		}
		count++
		size += msg.Size()
		deliver(fromNATS(msg))
	}
	return nil
}

func (p *puller) next(ctx context.Context) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	return p.answers.NextMsgWithContext(ctx)
}

// explainEnd reads the status with which the server ended a request, after count messages.
func explainEnd(header nats.Header, count int) error {
	const expired = "408"
	status := header.Get("Status")
	description := header.Get("Description")
	usedUp := strings.Contains(description, "Exceeds MaxBytes")
	switch {
	case usedUp && count == 0:
		return errTooLarge
	case usedUp, status == expired, description == "Batch Completed":
		return nil
	}
	return fmt.Errorf("the server answers %s %s", status, description)
}

func fromNATS(msg *nats.Msg) message {
	return message{
		subject: msg.Subject,
		data:    msg.Data,
		part:    msg.Header.Get(partHeader),
		ack:     func() { _ = msg.Respond(nil) }, // one that comes again is recognised
	}
}
