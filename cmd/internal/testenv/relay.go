package testenv

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A Relay is a slow line on loopback. Like a real one, it takes what it is given
// into a deep buffer and passes it on at its own pace.
type Relay struct {
	Addr string
	// Up and Down count the bytes passed on to the server and from it.
	Up, Down atomic.Int64

	mu    sync.Mutex
	conns []net.Conn
}

// Relay leads to a server at the given number of kilobits a second, in each direction.
func (e *Env) Relay(server string, kilobits int) *Relay {
	e.T.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(e.T, err)
	r := &Relay{Addr: listener.Addr().String()}
	e.T.Cleanup(func() {
		listener.Close()
		r.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			r.mu.Lock()
			r.conns = append(r.conns, near, far)
			r.mu.Unlock()
			go trickle(far, near, kilobits, &r.Up)
			go trickle(near, far, kilobits, &r.Down)
		}
	}()
	return r
}

// URL is what a NATS client connects to.
func (r *Relay) URL() string { return "nats://" + r.Addr }

// Cut breaks the open connections, and loses what they held. New ones can be made at once.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		conn.Close()
	}
	r.conns = nil
}

func trickle(to, from net.Conn, kilobits int, count *atomic.Int64) {
	defer to.Close()
	defer from.Close()
	bytesPerSecond := kilobits * 1000 / 8
	buffer := make([]byte, bytesPerSecond/20)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		time.Sleep(time.Duration(n) * time.Second / time.Duration(bytesPerSecond))
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		count.Add(int64(n))
	}
}
