package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"earshot/cmd/internal/clock"
	"earshot/cmd/internal/refusal"
)

// Credentials are the ways to be let in by a server, besides those in its URL.
type Credentials struct {
	User, Password, Token string
	// Creds and NKey are files: a user's JWT with its seed, and a seed alone.
	Creds, NKey string
	// CA, Cert and Key are PEM files for TLS.
	CA, Cert, Key string
	// TLSFirst begins TLS before the server's greeting.
	TLSFirst bool
}

// connection checks all that can be checked without the network.
func (o Options) connection() (nats.Options, error) {
	c := nats.GetDefaultOptions()
	for written := range strings.SplitSeq(o.URL, ",") {
		if written = strings.TrimSpace(written); !strings.Contains(written, "://") {
			written = "nats://" + written
		}
		// The parser's own error would repeat the URL, secrets and all.
		u, err := url.Parse(written)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return c, refusal.Errorf("the server's URL is not valid: write it like nats://host:4222 or tls://host:4222, and put a secret that has punctuation in NATS_TOKEN or NATS_PASSWORD")
		}
		c.Servers = append(c.Servers, strings.TrimSuffix(u.String(), "/"))
	}
	c.User, c.Password, c.Token, c.TLSHandshakeFirst = o.User, o.Password, o.Token, o.TLSFirst
	c.MaxReconnect, c.ReconnectWait, c.PingInterval = -1, retryPause, 5*time.Second
	c.ReconnectBufSize = -1 // the logs are the buffer

	var files []nats.Option
	if o.Creds != "" {
		files = append(files, nats.UserCredentials(o.Creds))
	}
	if o.NKey != "" {
		files = append(files, func(c *nats.Options) error {
			option, err := nats.NkeyOptionFromSeed(o.NKey)
			if err != nil {
				return err
			}
			return option(c)
		})
	}
	if o.CA != "" {
		files = append(files, nats.RootCAs(o.CA))
	}
	if o.Cert != "" || o.Key != "" {
		files = append(files, nats.ClientCert(o.Cert, cmp.Or(o.Key, o.Cert)))
	}
	for _, load := range files {
		if err := load(&c); err != nil {
			return c, refusal.Errorf("cannot load a file of --creds, --nkey, --tlsca, --tlscert or --tlskey: %v", err)
		}
	}
	return c, nil
}

// connect waits for a first connection, which the library then keeps up.
func (l *link) connect(ctx context.Context, c nats.Options) error {
	// An inbox of its own lets the server keep one machine's answers from another.
	c.Name, c.InboxPrefix = "earshot "+l.Machine, "_INBOX.earshot-"+l.Machine
	c.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
		l.Log.Warn().Err(err).Msg("the server complains")
	}
	c.DisconnectedErrCB = func(*nats.Conn, error) {
		select {
		case l.dropped <- struct{}{}:
		default:
		}
	}
	for {
		conn, err := c.Connect()
		_, noHost := errors.AsType[*net.DNSError](err)
		broken, isNetwork := errors.AsType[*net.OpError](err)
		switch {
		case err == nil:
			l.conn = conn
			return nil
		case noHost:
			// Its text has the name, which is part of a secret if the URL lacks its "@host".
			l.complain(fmt.Errorf("%w: its host name is not known", errUnreachable))
		case errors.Is(err, nats.ErrNoServers), errors.Is(err, nats.ErrTimeout), errors.Is(err, io.EOF), isNetwork && broken.Op != "remote error":
			l.complain(errUnreachable)
		default:
			return notLetIn(err)
		}
		if !clock.Sleep(ctx, retryPause) {
			return nil
		}
	}
}

var errUnreachable = errors.New("the server cannot be reached")

func notLetIn(err error) error {
	return fmt.Errorf("cannot connect to the server (%w): check the URL, the credentials and the TLS files, which `earshot link --help` lists", err)
}
