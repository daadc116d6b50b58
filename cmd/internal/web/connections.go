package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const maxConnections = 512

// A connectionLimit answers the connections beyond maxConnections with an error, instead of leaving them to hang.
type connectionLimit struct{ open atomic.Int64 }

// overLimitKey marks the context of such a connection.
type overLimitKey struct{}

func (l *connectionLimit) opened(ctx context.Context, _ net.Conn) context.Context {
	open := l.open.Add(1)
	return context.WithValue(ctx, overLimitKey{}, open > maxConnections)
}

func (l *connectionLimit) changed(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		l.open.Add(-1)
	}
}

func (l *connectionLimit) enforce(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(overLimitKey{}) == true {
			w.Header().Set("Connection", "close")
			http.Error(w, fmt.Sprintf("the limit of %d connections is reached: close some and try again", maxConnections), http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// A deadlineListener's connections give each write its own deadline, since a stream as a whole can have none.
type deadlineListener struct{ *net.TCPListener }

func (l deadlineListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return deadlineConn{TCPConn: conn}, nil
}

type deadlineConn struct{ *net.TCPConn }

func (c deadlineConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(peerTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}
