package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/render"
	"earshot/logs"
	"earshot/mesh"
)

// tmuxPatience is how long a command that has printed its result waits for tmux.
const tmuxPatience = 2 * time.Second

// An app is what every command works with.
type app struct {
	as   string
	json bool
	// started tells a command's own errors from bad usage.
	started bool

	settings settings
	log      zerolog.Logger
	mesh     *mesh.Mesh
	panes    *pane.Manager
	printer  *render.Printer
}

// action makes a cobra handler that opens the app first.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		if err := a.open(); err != nil {
			return err
		}
		return run(command.Context(), args)
	}
}

// interruptible returns a context that a signal ends, for a command that has to tidy up.
// A second signal kills as usual.
func interruptible(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx
}

func (a *app) open() (err error) {
	if a.settings, err = readSettings(); err != nil {
		return err
	}
	a.log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, TimeFormat: time.TimeOnly}).
		Level(a.settings.logLevel).With().Timestamp().Logger()
	if a.mesh, err = mesh.Open(a.settings.panes.Dir, mesh.Options{WakesPerHour: a.settings.wakesPerHour}); err != nil {
		return err
	}
	a.settings.panes.Dir, a.settings.panes.Online = a.mesh.Dir(), a.mesh.Online
	a.panes = pane.NewManager(a.settings.panes, a.log)
	a.printer = render.New(os.Stdout)
	return nil
}

func (a *app) close() {
	if a.mesh == nil {
		return
	}
	a.mesh.Close()
	ctx, cancel := context.WithTimeout(context.Background(), tmuxPatience)
	defer cancel()
	a.panes.Flush(ctx)
}

// speaker is the name that a command acts under.
func (a *app) speaker() string {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return cmp.Or(a.as, a.settings.name, mesh.Human)
	}
	return cmp.Or(a.as, a.settings.name, mesh.Script)
}

// show prints a result: as the tool's JSON with --json, and otherwise as text describes it.
func (a *app) show(result any, text func(out *strings.Builder)) error {
	var out strings.Builder
	if a.json {
		out.Write(logs.Encode(result))
	} else {
		text(&out)
	}
	if _, err := os.Stdout.WriteString(out.String()); err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	return nil
}

// remark tells the person something that is not part of the result.
func (a *app) remark(format string, args ...any) {
	if !a.json {
		fmt.Fprintln(os.Stderr, render.Inert(fmt.Sprintf(format, args...)))
	}
}

// completeName completes a flag's value, or a command's first argument, from the roster.
func (a *app) completeName(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.open() == nil {
		agents, _ := a.mesh.Agents()
		for _, agent := range agents {
			names = append(names, cobra.CompletionWithDesc(agent.Name, render.Line(agent.About)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// optional returns a command's only argument, or "".
func optional(args []string) string { return strings.Join(args, "") }
