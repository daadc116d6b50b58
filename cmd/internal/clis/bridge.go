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

// request connects, and sends a line.
func (b bridge) request(line any) (net.Conn, error) {
	conn, err := b.dial()
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(conn, jsonText(line)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// obstacle returns what a plugin means by a word, or nil if that is none of these.
func (b bridge) obstacle(word string) error {
	title := lookup(b.cli).title
	switch word {
	case "busy":
		return busy(title + " is busy; the bell rings when its turn ends")
	case "dialog":
		return needsPerson(title + " is asking something; the bell rings once that is answered")
	case "welcome":
		return needsPerson(title + " is on its welcome screen, which would hide the turn; the bell rings once the person types a prompt or /earshot there")
	case "unseen":
		return needsPerson(fmt.Sprintf("no terminal has said what it shows of %s, so nobody might see the turn; if one is open and has started, run `earshot setup %s` and restart it", title, b.cli))
	}
	return nil
}

func (b bridge) ring(ctx context.Context, bell string) error {
	reply, err := b.send(ctx, []string{b.token, bell})
	if reply == "ok" {
		return nil
	}
	if obstacle := b.obstacle(reply); obstacle != nil {
		return obstacle
	}
	if err == nil {
		err = errors.New(process.LastWords(reply))
	}
	return fmt.Errorf("earshot's plugin did not take the bell (%w); restart %s", err, lookup(b.cli).title)
}

// A pluginCall asks for one of the functions of the plugin's session.
type pluginCall struct {
	Token string `json:"token"`
	Call  string `json:"call"`
}

// hidden says why nobody would see a turn now.
func (b bridge) hidden(ctx context.Context) error {
	reply, _ := b.send(ctx, pluginCall{Token: b.token, Call: "hidden"}) // a ring reports a plugin that does not answer
	return b.obstacle(reply)
}

func (b bridge) endTurn(ctx context.Context) error {
	reply, err := b.send(ctx, pluginCall{Token: b.token, Call: "end"})
	if err == nil && reply != "ok" {
		return errors.New(process.LastWords(reply))
	}
	return err
}

func (b bridge) send(ctx context.Context, line any) (reply string, err error) {
	conn, err := b.request(line)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	reply, err = bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(reply), err
}

func (b bridge) follow(ctx context.Context, answer func(Event) Answer) error {
	conn, err := b.request([]*string{&b.token, nil})
	if err != nil {
		return err
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { conn.Close() })
	return answerEvents(conn, answer)
}
