package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"earshot/cmd/internal/refusal"
)

const (
	dialTimeout = 4 * time.Second
	// requestTimeout leaves time for a part that is ahead of the request on a slow line.
	requestTimeout = 10 * time.Second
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

// connection returns the library's options, having checked all that can be checked without the network.
func (o Options) connection() (nats.Options, error) {
	options := nats.GetDefaultOptions()
	for written := range strings.SplitSeq(o.URL, ",") {
		server, err := parseServer(written)
		if err != nil {
			return options, err
		}
		options.Servers = append(options.Servers, server)
	}
	options.User = o.User
	options.Password = o.Password
	options.Token = o.Token
	options.TLSHandshakeFirst = o.TLSFirst
	options.Dialer = &net.Dialer{Timeout: dialTimeout}
	options.Timeout = requestTimeout
	options.PingInterval = heartbeat
	options.MaxReconnect = -1
	options.ReconnectWait = retryPause
	options.ReconnectBufSize = -1 // the logs are the buffer
	if err := o.loadFiles(&options); err != nil {
		return options, refusal.Errorf("cannot load a file of --creds, --nkey, --tlsca, --tlscert or --tlskey: %v", err)
	}
	return options, nil
}

func parseServer(written string) (string, error) {
	written = strings.TrimSpace(written)
	if !strings.Contains(written, "://") {
		written = "nats://" + written
	}
	u, err := url.Parse(written)
	valid := err == nil && u.Hostname() != "" &&
		slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) &&
		!strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
	if !valid {
		// The parser's own error would repeat the URL, secrets and all.
		return "", refusal.Errorf("the server's URL is not valid: write it like nats://host:4222 or tls://host:4222, and put a secret that has punctuation in NATS_TOKEN or NATS_PASSWORD")
	}
	return strings.TrimSuffix(u.String(), "/"), nil
}

func (c Credentials) loadFiles(options *nats.Options) error {
	var loaders []nats.Option
	if c.Creds != "" {
		loaders = append(loaders, nats.UserCredentials(c.Creds))
	}
	if c.NKey != "" {
		loader, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return err
		}
		loaders = append(loaders, loader)
	}
	if c.CA != "" {
		loaders = append(loaders, nats.RootCAs(c.CA))
	}
	if c.Cert != "" || c.Key != "" {
		loaders = append(loaders, nats.ClientCert(c.Cert, cmp.Or(c.Key, c.Cert)))
	}
	for _, load := range loaders {
		if err := load(options); err != nil {
			return err
		}
	}
	if options.SignatureCB == nil {
		return nil
	}
	// The library does not look for the seed until it has to sign.
	_, err := options.SignatureCB([]byte("trial"))
	return err
}

// dial makes one attempt to connect. The library's own call cannot be interrupted.
func dial(ctx context.Context, options nats.Options) (*nats.Conn, error) {
	var conn *nats.Conn
	failure := make(chan error)
	go func() {
		var err error
		conn, err = options.Connect()
		select {
		case failure <- err:
		case <-ctx.Done():
			conn.Close()
		}
	}()
	select {
	case err := <-failure:
		return conn, explainConnectError(err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// explainConnectError makes an error fatal only if it is known to last. A proxy, or a
// server that is starting or busy, can answer in more ways than could be listed.
func explainConnectError(err error) error {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return nil
	case isMisconfigured(err):
		return fatalError{fmt.Errorf("cannot connect to the server (%w): check the URL, the credentials and the TLS files, which `earshot link --help` lists", err)}
	case unknownHost:
		// Its text has the name, which is part of a secret if the URL lacks its "@host".
		return fmt.Errorf("%w: its host name is not known", errUnreachable)
	case network, errors.Is(err, nats.ErrNoServers), errors.Is(err, nats.ErrTimeout), errors.Is(err, io.EOF):
		return errUnreachable
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

var misconfigurations = []error{
	nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired,
	nats.ErrSecureConnRequired, nats.ErrSecureConnWanted, nats.ErrMixingWebsocketSchemes,
	nats.ErrNkeysNotSupported, nats.ErrNkeyAndUser, nats.ErrTokenAlreadySet,
}

func isMisconfigured(err error) bool {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	tlsAlert := isNetwork && network.Op == "remote error"
	return badCertificate || notTLS || tlsAlert ||
		slices.ContainsFunc(misconfigurations, func(known error) bool { return errors.Is(err, known) })
}
