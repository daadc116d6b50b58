package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/mesh"
)

// A Bridge is the server's end of its connection to a plugin: see Bridge in plugin.js.
type Bridge struct {
	Plugin
	port, token   string
	reportsEvents bool
	session       string // as of the plugin's start, if it has said
}

// Bridge finds the plugin that started this server.
func (p Plugin) Bridge() (b Bridge, found bool) {
	b = Bridge{Plugin: p, reportsEvents: os.Getenv(p.eventsVariable()) != ""}
	b.port, b.token, found = strings.Cut(os.Getenv(p.bellVariable()), " ")
	return b, found
}

// Host describes an interactive session that is its server's parent. The route's why says how a bell arrives.
func (b Bridge) Host(client host.Client, why string) host.Host {
	h := host.Host{Resume: client.Session, Interactive: true, Process: host.ParentID()}
	h.Route = mesh.Route{Name: b.CLI + "-plugin", Why: why, Ring: b.ring}
	if b.reportsEvents {
		h.Events = []host.EventSource{b.follow}
	}
	return h
}

// IdleHost is [Bridge.Host] for a plugin that knows when its session is idle, and rings only then.
func (b Bridge) IdleHost(client host.Client) host.Host {
	h := b.Host(client, "earshot's plugin starts a turn in this "+b.Title+" session once it is idle.")
	h.Route.OnlyWhenIdle = true
	h.Route.ReportsEveryEnd = true
	return h
}

func (b Bridge) address() string { return net.JoinHostPort("127.0.0.1", b.port) }

// request connects until ctx ends, and sends a line.
func (b Bridge) request(ctx context.Context, line any) (net.Conn, error) {
	conn, err := host.Dial(ctx, "tcp", b.address())
	if err == nil {
		_, err = fmt.Fprintln(conn, cli.JSONText(line))
	}
	return conn, err
}

// obstacle returns what a plugin means by a word, or nil if that is none of these.
func (b Bridge) obstacle(word string) error {
	title := b.Title
	switch word {
	case "busy":
		return host.Busy(title + " is busy; the bell rings when its turn ends")
	case "dialog":
		return host.NeedsPerson(title + " is asking something; the bell rings once that is answered")
	case "welcome":
		return host.NeedsPerson(title + " is on its welcome screen, which would hide the turn; the bell rings once the person types a prompt or /earshot there")
	case "unseen":
		return host.NeedsPerson(fmt.Sprintf("no terminal has said what it shows of %s, so nobody might see the turn; if one is open and has started, run `earshot setup %s` and restart it", title, b.CLI))
	}
	return nil
}

func (b Bridge) ring(ctx context.Context, bell string) error {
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
	return fmt.Errorf("earshot's plugin did not take the bell (%w); restart %s", err, b.Title)
}

// A call asks for one of the functions of the plugin's session.
type call struct {
	Token string `json:"token"`
	Call  string `json:"call"`
}

// Hidden says why nobody would see a turn now.
func (b Bridge) Hidden(ctx context.Context) error {
	reply, _ := b.send(ctx, call{Token: b.token, Call: "hidden"}) // a ring reports a plugin that does not answer
	return b.obstacle(reply)
}

// EndTurn is for [host.Host.EndTurn].
func (b Bridge) EndTurn(ctx context.Context) error {
	reply, err := b.send(ctx, call{Token: b.token, Call: "end"})
	if err == nil && reply != "ok" {
		return errors.New(process.LastWords(reply))
	}
	return err
}

func (b Bridge) send(ctx context.Context, line any) (reply string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, err := b.request(ctx, line)
	if err != nil {
		return "", err
	}
	reply, err = bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(reply), err
}

func (b Bridge) follow(ctx context.Context, answer func(host.Event) host.Answer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := b.request(ctx, []*string{&b.token, nil})
	if err != nil {
		return err
	}
	return host.AnswerEvents(conn, answer)
}
