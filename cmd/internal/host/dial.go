package host

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"
)

// Dial connects to a CLI or to its plugin. The connection is closed when ctx ends, and the caller
// must see to it that ctx does. So a CLI that has stopped reading or answering delays no exit.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 5 * time.Second}
	conn, err := dialer.DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, err
}

// Knock returns why nothing can be connected to at an address, if that is so.
func Knock(network, address string) error {
	conn, err := net.DialTimeout(network, address, time.Second/2)
	if err == nil {
		conn.Close()
	}
	return err
}

// NobodyListens tells a listener that is gone from one that is slow or out of reach.
func NobodyListens(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }
