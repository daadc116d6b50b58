package plugin

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/internal/clock"
)

// A BridgeFile is where a plugin that does not start the server says how to reach it.
// The plugin may come before the server or after it, and be loaded again meanwhile.
type BridgeFile struct {
	plugin Plugin
	path   string
}

// BridgeFile takes the key that the plugin gives to Bridge.publish.
func (p Plugin) BridgeFile(key string) BridgeFile {
	return BridgeFile{plugin: p, path: cli.Home(".cache", "earshot", p.CLI+"-"+key+".json")}
}

// Bridge returns the plugin's, if that still listens. A CLI that was killed leaves its file behind.
func (f BridgeFile) Bridge() (b Bridge, found bool) {
	var published struct {
		Address string `json:"address"`
		Session string `json:"session"`
	}
	_, _ = configfile.Read(f.path, nil, &published) // a missing file means no plugin
	b = Bridge{Plugin: f.plugin, session: published.Session}
	b.port, b.token, found = strings.Cut(published.Address, " ")
	return b, found && host.Knock("tcp", b.address()) == nil
}

// Host is no more than the means to find the plugin until that is there.
func (f BridgeFile) Host(client host.Client) (h host.Host, found bool) {
	b, found := f.Bridge()
	if found {
		h = b.IdleHost(client)
		h.Resume = cmp.Or(h.Resume, b.session)
		h.Route.Ring = f.ring
	}
	h.Events = []host.EventSource{f.follow}
	return h, found
}

// FollowScreen is for a plugin that can tell whether its session is on screen, and end its turn.
func (f BridgeFile) FollowScreen(ctx context.Context, h *host.Host) {
	var isHidden atomic.Bool // its last answer stands, or a session that is being closed would take its name back
	h.IsShown = func() bool {
		b, _ := f.Bridge()
		reply, _ := b.send(ctx, call{Token: b.token, Call: "hidden"})
		if reply == "ok" || reply == "unseen" {
			isHidden.Store(reply == "unseen")
		}
		return !isHidden.Load()
	}
	h.EndTurn = func(ctx context.Context) error {
		b, _ := f.Bridge()
		return b.EndTurn(ctx)
	}
}

func (f BridgeFile) ring(ctx context.Context, bell string) error {
	b, found := f.Bridge()
	if !found {
		return errors.New("earshot's plugin has stopped; restart " + f.plugin.Title)
	}
	return b.ring(ctx, bell)
}

// follow looks often at first, and then seldom: a one-shot run never has a plugin.
func (f BridgeFile) follow(ctx context.Context, answer func(host.Event) host.Answer) error {
	f.removeLeftovers()
	const soon, late = 50 * time.Millisecond, 2 * time.Second
	pause := soon
	for ctx.Err() == nil {
		if b, found := f.Bridge(); found {
			answer(host.Event{Name: "found", Session: b.session})
			_ = b.follow(ctx, answer) // the plugin may be loaded again
		}
		clock.Sleep(ctx, pause)
		pause = min(pause+pause/10, late)
	}
	return nil
}

// removeLeftovers removes the files and sockets of processes that were killed, as Copilot CLI's are at the end of each session.
func (f BridgeFile) removeLeftovers() {
	folder := filepath.Dir(f.path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := entry.Info()
		isSettled := err == nil && time.Since(info.ModTime()) > time.Minute // a newer one may be half made
		if isSettled && isLeftover(path) {
			_ = os.Remove(path)
		}
	}
}

func isLeftover(path string) bool {
	switch filepath.Ext(path) {
	case ".json":
		b, listens := BridgeFile{path: path}.Bridge()
		return b.token != "" && !listens
	case ".sock":
		return host.NobodyListens(host.Knock("unix", path))
	}
	return false
}
