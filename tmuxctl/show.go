package tmuxctl

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"
)

// All terminals that are attached to a session show the same window. So where another terminal
// would be turned too, the person gets a view: a session with the same windows, which ends when they leave it.

// A client is the terminal in which the person has just pressed a key. The zero value is one that has yet to attach.
type client struct {
	name, session string
	// viewOf is the session that its own is a view of, if any.
	viewOf string
	// window is the one that it shows, and lastPane the active pane of the one before.
	window, lastPane string
}

// ownClient returns the client that shows this process.
func ownClient(ctx context.Context) client {
	const format = "client,#{client_name},#{session_id},#{" + viewOption + "},#{window_id},#{W:#{?window_last_flag,#{pane_id},}}"
	out, _ := runAsOwnClient(ctx, command{"display-message", "-p", format}) // the next command reports it
	for line := range strings.FieldsSeq(out) {
		if fields := strings.Split(line, ","); len(fields) == 6 && fields[0] == "client" {
			return client{name: fields[1], session: fields[2], viewOf: fields[3], window: fields[4], lastPane: fields[5]}
		}
	}
	return client{}
}

// A holder is a session that has a certain window.
type holder struct {
	session, window string
	// viewOf is as for a client. hint is empty unless this package styled the session.
	viewOf, hint string
	// isWatched says that another terminal is attached, and shows another window.
	isWatched bool
}

// holderOf returns the session in which a client is to be shown a pane: its own, or else one that is no view.
func (s Session) holderOf(ctx context.Context, pane string, c client) (holder, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	const format = "#{pane_id},#{session_id},#{window_id},#{session_attached},#{window_active},#{" + viewOption + "},#{" + hintOption + "}"
	out, err := s.run(ctx, command{"list-panes", "-a", "-F", format})
	var best holder
	for line := range strings.SplitSeq(out, "\n") {
		fields := strings.SplitN(line, ",", 7)
		if len(fields) != 7 || fields[0] != pane {
			continue
		}
		others, _ := strconv.Atoi(fields[3])
		if fields[1] == c.session {
			others--
		}
		h := holder{session: fields[1], window: fields[2], viewOf: fields[5], hint: fields[6], isWatched: others > 0 && fields[4] != "1"}
		if h.session == c.session {
			return h, nil
		}
		if best.session == "" || best.viewOf != "" {
			best = h
		}
	}
	if best.session == "" {
		return best, cmp.Or(err, ErrNoPane)
	}
	return best, nil
}

// showCommands turn a client, and no other, to a pane's window.
func (s Session) showCommands(ctx context.Context, pane string, c client) ([]command, error) {
	h, err := s.holderOf(ctx, pane, c)
	if err != nil {
		return nil, err
	}
	if h.isWatched {
		return h.viewCommands(c), nil
	}
	script := []command{{"select-window", "-t", h.session + ":" + h.window}}
	switch {
	case c.session == h.session:
		return script, nil
	case c.session == "":
		return append(script, command{"attach", "-t", h.session}), nil
	case c.viewOf != "": // which ends now, so tmux's key for the last session is to lead to the original
		script = append(script, c.switchTo(c.viewOf))
	}
	return append(script, c.switchTo(h.session)), nil
}

func (c client) switchTo(session string) command {
	return command{"switch-client", "-c", c.name, "-t", session}
}

// viewCommands show a client the holder's window in a new view.
func (h holder) viewCommands(c client) []command {
	view := Session{Name: "view-" + rand.Text()[:4], Hint: h.hint}
	create := command{"new-session", "-s", view.Name, "-t", h.session}
	script := []command{create}
	if c.session != "" {
		script = []command{append(create, "-d"), c.switchTo(view.target())}
	}
	if c.session == h.session { // so that it is the last window
		script = append(script, command{"select-window", "-t", view.target() + c.window})
	}
	script = append(script, command{"select-window", "-t", view.target() + h.window})
	if h.hint != "" {
		script = append(script, view.styleCommands()...)
	}
	return slices.Concat(script, setOptions(command{"-t", view.target()}, viewOption, cmp.Or(h.viewOf, h.session), "destroy-unattached", "on"))
}

// switchTo turns the client that shows this process, on the same server, to a pane's window.
func (s Session) switchTo(ctx context.Context, pane string, first ...command) error {
	script, err := s.showCommands(ctx, pane, ownClient(ctx))
	if err != nil {
		return err
	}
	_, err = runAsOwnClient(ctx, append(first, script...)...)
	return err
}
