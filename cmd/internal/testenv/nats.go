package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// natsServer has the Makefile, which knows the version, install the server if it is missing.
var natsServer = sync.OnceValues(func() (string, error) {
	build := exec.Command("make", "-s", "--no-print-directory", "-C", moduleRoot, "nats-server")
	build.Stderr = os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// A Daemon is a program that runs until it is stopped, at the latest by the test's end.
type Daemon struct {
	Cmd    *exec.Cmd
	output string
	exited chan struct{}
}

// Daemon starts cmd and keeps all that it prints.
func (e *Env) Daemon(cmd *exec.Cmd) *Daemon {
	e.T.Helper()
	output, err := os.CreateTemp(e.Root, "said")
	Must(e.T, err)
	defer output.Close()
	cmd.Stdout = output
	cmd.Stderr = output
	Must(e.T, cmd.Start())
	d := &Daemon{Cmd: cmd, output: output.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(d.exited)
	}()
	e.Cleanup(func() {
		d.Kill()
		said := d.Said()
		if strings.Contains(said, "DATA RACE") || strings.Contains(said, "panic:") {
			e.T.Errorf("%v broke down:\n%s", cmd.Args, said)
		} else if e.T.Failed() {
			e.T.Logf("%v said:\n%s", cmd.Args, said[max(0, len(said)-2000):])
		}
	})
	return d
}

// Said returns what the program has printed so far.
func (d *Daemon) Said() string {
	said, _ := os.ReadFile(d.output)
	return string(said)
}

// Wait returns the program's exit code, once it has ended by itself.
func (d *Daemon) Wait() int {
	<-d.exited
	return d.Cmd.ProcessState.ExitCode()
}

// Kill ends the program as kill -9 does.
func (d *Daemon) Kill() {
	_ = d.Cmd.Process.Kill()
	<-d.exited
}

// Interrupt ends the program as Ctrl-C does, and returns its exit code.
func (d *Daemon) Interrupt() int {
	_ = d.Cmd.Process.Signal(os.Interrupt)
	<-d.exited
	return d.Cmd.ProcessState.ExitCode()
}

// A NATS is a real nats-server with JetStream, on loopback.
type NATS struct {
	*Daemon
	Addr  string
	Store string

	env  *Env
	args []string
}

var portsTried atomic.Int64

// FreeAddr returns a loopback address that nothing listens on. Its port is below those that the system
// hands out, since any outgoing connection could take one of those before the server has started.
func (e *Env) FreeAddr() string {
	const first, count = 20000, 12000
	var err error
	for range 100 {
		next := int64(os.Getpid())*1009 + portsTried.Add(1) // each test process starts elsewhere
		addr := fmt.Sprint("127.0.0.1:", first+next%count)
		var listener net.Listener
		listener, err = net.Listen("tcp", addr)
		if err == nil {
			listener.Close()
			return addr
		}
	}
	e.T.Fatalf("no port is free: %v", err)
	return ""
}

// NATS starts a server, with more settings in its own syntax.
func (e *Env) NATS(settings string) *NATS {
	e.T.Helper()
	return e.NATSWithStore("", settings)
}

// NATSWithStore is NATS with more settings for the jetstream block too.
func (e *Env) NATSWithStore(storeSettings, settings string) *NATS {
	e.T.Helper()
	dir, err := os.MkdirTemp(e.Root, "nats")
	Must(e.T, err)
	config := filepath.Join(dir, "config")
	n := &NATS{Addr: e.FreeAddr(), Store: filepath.Join(dir, "store"), env: e, args: []string{"-c", config}}
	content := fmt.Appendf(nil, "listen: %q\njetstream {\nstore_dir: %q\n%s\n}\n%s\n", n.Addr, n.Store, storeSettings, settings)
	Must(e.T, os.WriteFile(config, content, 0o600))
	n.Start()
	return n
}

// Start starts the server again after Kill, at the same address and with the same store.
func (n *NATS) Start() {
	t := n.env.T
	t.Helper()
	program, err := natsServer()
	Must(t, err)
	n.Daemon = n.env.Daemon(n.env.Program(program, n.args...))
	Eventually(t, "nats-server listens", func() bool { return strings.Contains(n.Said(), "Listening for client connections") })
}

// Cluster starts the servers of one cluster, which are named n0, n1 and so on. Each gets the settings of NATSWithStore.
func (e *Env) Cluster(size int, storeSettings, settings string) []*NATS {
	e.T.Helper()
	var routes []string
	for range size {
		routes = append(routes, e.FreeAddr())
	}
	var servers []*NATS
	for i, listen := range routes {
		member := fmt.Sprintf("server_name: n%d\ncluster { name: earshot, listen: %q, routes: [nats://%s] }", i, listen, strings.Join(routes, ", nats://"))
		servers = append(servers, e.NATSWithStore(storeSettings, member+"\n"+settings))
	}
	return servers
}

// URL is what a client connects to.
func (n *NATS) URL() string { return "nats://" + n.Addr }

// SendText sends a text that may be too long for a command line.
func (e *Env) SendText(to, text string) {
	e.T.Helper()
	send := e.Command("send", to, "-")
	send.Stdin = strings.NewReader(text)
	outcome := e.Finish(send)
	if outcome.Code != 0 {
		e.T.Fatalf("sending to %s: %+v", to, outcome)
	}
}

// Link starts `earshot link` and waits until it is linked.
func (e *Env) Link(args ...string) *Daemon {
	e.T.Helper()
	link := e.Daemon(e.Command(append([]string{"link"}, args...)...))
	Eventually(e.T, "the link is up", func() bool { return strings.Contains(link.Said(), "linked to") })
	return link
}
