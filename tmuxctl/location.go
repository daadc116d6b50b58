package tmuxctl

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	// ErrNoPane is returned for a pane that does not exist, or no longer does.
	ErrNoPane = errors.New("there is no such pane")
	// ErrCannotSwitch is returned by [Location.Switch] when no tmux client shows this process, or none that can be moved.
	ErrCannotSwitch = errors.New("this terminal cannot be switched to another tmux server")
)

// A Location is a pane of any tmux server.
type Location struct {
	// Socket is empty for the default server.
	Socket string
	// Server is the server's pid, if known. A later server on that socket uses the same ids for other panes.
	Server string
	// Pane is an id, such as "%3".
	Pane string
}

// ParseLocation takes the values of a process's TMUX and TMUX_PANE.
func ParseLocation(tmux, pane string) (Location, bool) {
	socket, pid := parseServer(tmux)
	if socket == "" || !isPaneID(pane) {
		return Location{}, false
	}
	return Location{Socket: socket, Server: pid, Pane: pane}, true
}

// parseServer takes the value of TMUX, whose socket may itself hold commas.
func parseServer(tmux string) (socket, pid string) {
	match := regexp.MustCompile(`^(/.+),(\d+),-?\d+$`).FindStringSubmatch(tmux)
	if match == nil {
		return "", ""
	}
	return match[1], match[2]
}

func isPaneID(text string) bool { return regexp.MustCompile(`^%\d+$`).MatchString(text) }

// Locate returns where the pane with this key is.
func (s Session) Locate(ctx context.Context, key string) (Location, error) {
	now, err := s.readState(ctx)
	if err != nil {
		return Location{}, err
	}
	pane, found := now.find(key)
	if !found {
		return Location{}, ErrNoPane
	}
	return Location{Socket: s.Socket, Pane: pane.id}, nil
}

// Back turns the client that shows this process to the window that it showed before, or else to the tiled panes.
func (s Session) Back(ctx context.Context) error {
	if last := ownClient(ctx).lastPane; last != "" {
		return s.switchTo(ctx, last)
	}
	now, err := s.readState(ctx)
	if pane, found := now.firstTiled(); found {
		return s.switchTo(ctx, pane.id)
	}
	return err
}

func (l Location) server() Session { return Session{Socket: l.Socket, NoStart: true} }

// Check returns [ErrNoPane] unless the pane is there.
func (l Location) Check(ctx context.Context) error {
	_, err := l.ask(ctx)
	return err
}

// Screen returns the text that the pane shows now.
func (l Location) Screen(ctx context.Context) (string, error) {
	return l.ask(ctx, command{"capture-pane", "-p", "-t", l.Pane})
}

// ask returns the output of a script that changes nothing, or [ErrNoPane] unless the pane is there.
func (l Location) ask(ctx context.Context, script ...command) (string, error) {
	if !isPaneID(l.Pane) {
		return "", ErrNoPane
	}
	identify := command{"display-message", "-p", "-t", l.Pane, "found #{pane_id} #{pid}."}
	out, err := l.server().run(ctx, append([]command{identify}, script...)...)
	if ctx.Err() != nil || errors.Is(err, ErrNotInstalled) {
		return "", err
	}
	_, rest, _ := strings.Cut(out, "found ")
	identity, rest, _ := strings.Cut(rest, ".\n")
	pane, server, _ := strings.Cut(identity, " ")
	if pane != l.Pane || l.Server != "" && server != l.Server {
		return "", ErrNoPane
	}
	return rest, nil
}

// TellFocus tells the pane's program that it has the focus, as tmux itself does only with focus-events on.
func (l Location) TellFocus(ctx context.Context) error {
	_, err := l.server().run(ctx, command{"send-keys", "-l", "-t", l.Pane, "\x1b[I"})
	return err
}

// Switch turns the tmux client that shows this process, and no other, to the pane. For a pane
// of another server it lends that server the terminal, which comes back on detaching.
func (l Location) Switch(ctx context.Context) error {
	if l.server().isInside() {
		return l.server().switchTo(ctx, l.Pane, l.selectPane())
	}
	script, err := l.attachScript(ctx)
	if err != nil {
		return err
	}
	return l.server().handOver(ctx, script)
}

// Visit is Switch or, where that is not possible, attaches this terminal until the person detaches.
func (l Location) Visit(ctx context.Context) error {
	if err := l.Switch(ctx); !errors.Is(err, ErrCannotSwitch) {
		return err
	}
	script, err := l.attachScript(ctx)
	if err != nil {
		return err
	}
	return l.server().attachHere(ctx, script)
}

func (l Location) attachScript(ctx context.Context) ([]command, error) {
	script, err := l.server().showCommands(ctx, l.Pane, client{})
	return append([]command{l.selectPane()}, script...), err
}

func (l Location) selectPane() command { return command{"select-pane", "-t", l.Pane} }

// handOver has the client that shows this process run a script on s's server instead, and attach again afterwards.
func (s Session) handOver(ctx context.Context, script []command) error {
	own := Session{Socket: ownSocket(), NoStart: true}
	if own.Socket == "" {
		return ErrCannotSwitch
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// With either option on, detaching would end the user's session. A view is meant to end, and its original takes its place.
	format := "attached=#{session_attached} ends=" + when(viewOption, "0", "#{destroy-unattached}") + "#{exit-unattached} " +
		when(viewOption, valueOf(viewOption), "#{session_id}")
	out, _ := own.run(ctx, command{"display-message", "-p", "-t", os.Getenv("TMUX_PANE"), format}) // no answer is no client
	match := regexp.MustCompile(`attached=[1-9]\d* ends=(?:0|off)0 (\$\d+)`).FindStringSubmatch(out)
	if match == nil {
		return ErrCannotSwitch
	}
	there := shellCommand(s.socketPath(), script)
	back := shellCommand(own.Socket, []command{{"attach", "-t", match[1]}})
	_, err := runAsOwnClient(ctx, command{"detach-client", "-E", there + "; exec " + back})
	return err
}

// runAsOwnClient runs a script on the server that this process is in, for the client that shows it.
func runAsOwnClient(ctx context.Context, script ...command) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := Session{Socket: ownSocket(), NoStart: true}.process(ctx, arguments(script))
	cmd.Env = slices.Concat(cmd.Env, []string{"TMUX=" + os.Getenv("TMUX"), "TMUX_PANE=" + os.Getenv("TMUX_PANE")}) // they say which client
	return output(ctx, cmd)
}

// attachHere runs a script that attaches this terminal, and returns when the person detaches.
func (s Session) attachHere(ctx context.Context, script []command) error {
	cmd := s.process(ctx, arguments(script))
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
