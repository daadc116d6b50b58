package clis

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"earshot/cmd/internal/process"
	"earshot/mesh"
)

// A bridge is the server's end of its connection to a plugin: see Bridge in plugin.js.
type bridge struct {
	plugin
	port, token   string
	reportsEvents bool
	session       string // as of the plugin's start, if it has said
}

// bridge finds the plugin that started this server.
func (p plugin) bridge() (b bridge, found bool) {
	b = bridge{plugin: p, reportsEvents: os.Getenv(p.eventsVariable()) != ""}
	b.port, b.token, found = strings.Cut(os.Getenv(p.bellVariable()), " ")
	return b, found
}

// host describes an interactive session that is its server's parent. The route's why says how a bell arrives.
func (b bridge) host(client Client, why string) Host {
	host := Host{Resume: client.Session, Interactive: true, Process: parentID()}
	host.Route = mesh.Route{Name: b.cli + "-plugin", Why: why, Ring: b.ring}
	if b.reportsEvents {
		host.Events = b.follow
	}
	return host
}

// idleHost is host for a plugin that knows when its session is idle, and rings only then.
func (b bridge) idleHost(client Client) Host {
	host := b.host(client, "earshot's plugin starts a turn in this "+lookup(b.cli).title+" session once it is idle.")
	host.Route.OnlyWhenIdle = true
	host.Route.ReportsEveryEnd = true
	return host
}

func (b bridge) dial() (net.Conn, error) {
	return net.DialTimeout("tcp", net.JoinHostPort("127.0.0.1", b.port), 5*time.Second)
}

// request connects, and sends a bell, or nil to ask for the events.
func (b bridge) request(bell *string) (net.Conn, error) {
	conn, err := b.dial()
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(conn, jsonText([]*string{&b.token, bell})); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (b bridge) ring(_ context.Context, bell string) error {
	title := lookup(b.cli).title
	reply, err := b.send(bell)
	switch {
	case reply == "ok\n":
		return nil
	case reply == "busy\n":
		return busy(title + " is busy; the bell rings when its turn ends")
	case reply == "dialog\n":
		return needsPerson(title + " is asking something; the bell rings once that is answered")
	case err == nil:
		err = errors.New(process.LastWords(reply))
	}
	return fmt.Errorf("earshot's plugin did not take the bell (%w); restart %s", err, title)
}

func (b bridge) send(bell string) (reply string, err error) {
	conn, err := b.request(&bell)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	return bufio.NewReader(conn).ReadString('\n')
}

func (b bridge) follow(ctx context.Context, answer func(Event) Answer) error {
	conn, err := b.request(nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { conn.Close() })
	return answerEvents(conn, answer)
}
