package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/keeper"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/state"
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
	input   textInput
	toolSet toolSet

	settings settings
	log      zerolog.Logger
	mesh     *mesh.Mesh
	panes    *pane.Manager
	launcher launch.Launcher
	notifier *alert.Notifier
	printer  *render.Printer
	keeper   *keeper.Keeper
}

// action makes a cobra handler that opens the app first.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		// A closed stdout must be an error that leaves mail unread, not a sudden death.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		if err := a.open(); err != nil {
			return err
		}
		if command.Name() != "check" { // which has them in its result
			for _, mistake := range a.settings.Mistakes {
				a.warn(mistake.String())
			}
		}
		if !command.Hidden { // earshot's own helpers leave it to those that start them
			defer keeper.Tend(a.mesh)()
		}
		return run(command.Context(), args)
	}
}

// interruptible returns a context that a signal ends, for a command that has to tidy up.
// A second signal, a second or more later, kills as usual.
func interruptible(ctx context.Context) context.Context {
	signals := []os.Signal{syscall.SIGTERM}
	// Listening would undo nohup, and a shell's shielding of a background job from Ctrl-C.
	for _, candidate := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if !signal.Ignored(candidate) {
			signals = append(signals, candidate)
		}
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx
}

func (a *app) open() (err error) {
	a.settings, err = readSettings(a.toolSet.variables())
	if err != nil {
		return err
	}
	a.log = a.newLog()
	options := mesh.Options{Version: buildVersion(), WakesPerHour: wakesPerHour, OnError: a.logMeshError(), BeforeAlert: a.expectAlert, OnAlert: a.notify}
	options.OnDebug = func(name, text string) { a.log.Debug().Str("agent", name).Msg(text) }
	options.Private = state.OfFolder(a.settings.panes.Dir)
	a.keeper = &keeper.Keeper{Dir: a.settings.panes.Dir, InContainer: a.settings.panes.OnHost, Report: options.OnError}
	options.Watch = a.keeper.Starter()
	a.mesh, err = mesh.Open(a.settings.panes.Dir, options)
	if err != nil {
		return err
	}
	a.notifier = alert.NewNotifier(a.mesh, options.OnError)
	a.settings.panes.Dir = a.mesh.Dir()
	a.settings.panes.Mesh = a.mesh
	a.panes = pane.NewManager(a.settings.panes, a.log)
	a.launcher = launch.Launcher{Panes: a.panes, Settings: a.settings.panes}
	a.printer = render.New(os.Stdout)
	return nil
}

// newLog returns the diagnostics, which go to stderr. For debugging they also go to a file, since a CLI hides its servers' stderr.
func (a *app) newLog() zerolog.Logger {
	var out io.Writer = os.Stderr
	if a.settings.logLevel <= zerolog.DebugLevel {
		file, err := state.OfFolder(a.settings.panes.Dir).Append("debug.log")
		if err != nil {
			a.warn("the diagnostics go only to stderr: " + err.Error())
		} else {
			out = zerolog.MultiLevelWriter(file, out)
		}
	}
	if !a.json {
		out = zerolog.ConsoleWriter{Out: out, NoColor: true, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(a.settings.logLevel).With().Timestamp().Logger()
}

// logMeshError returns a function that logs what the mesh had to leave undone. A
// full disk fails every heartbeat, so it speaks once a minute unless debugging.
func (a *app) logMeshError() func(error) {
	log := a.log
	if a.settings.logLevel > zerolog.DebugLevel {
		log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	}
	return func(err error) { log.Warn().Err(err).Msg("a step was left out") }
}

func (a *app) close() {
	defer a.warnOfUnreadStdin()
	if a.mesh == nil {
		return
	}
	a.mesh.Close()
	a.keeper.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), tmuxPatience)
	defer cancel()
	a.notifier.Flush(ctx)
	a.panes.Flush(ctx)
}

// speaker is the name that a command acts under.
func (a *app) speaker() string {
	switch {
	case a.as != "":
		return a.as
	case a.settings.name != "":
		return a.mesh.SpeakerIn(currentProject(), a.settings.name)
	case isTerminal(os.Stderr):
		return mesh.Human
	}
	return mesh.Script
}

// guest returns the speaker's session, in the project of the working folder.
func (a *app) guest() (*mesh.Session, error) {
	session, err := a.mesh.Guest(a.speaker())
	if err != nil {
		return nil, err
	}
	session.Identify(mesh.Identity{Project: currentProject()})
	return session, nil
}

// currentProject is that of the working folder.
var currentProject = sync.OnceValue(func() mesh.Project {
	cwd, _ := os.Getwd() // a folder that is gone has no project
	return mesh.FindProject(cwd)
})

// show prints a result: as the tool's JSON with --json, and otherwise as text describes it.
func (a *app) show(result any, text func(out *strings.Builder)) error {
	var out strings.Builder
	if a.json {
		out.Write(logs.Encode(result))
	} else {
		text(&out)
	}
	return writeStdout([]byte(out.String()))
}

func writeStdout(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if _, err := os.Stdout.Write(text); err != nil {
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

// warning is what warn prints with --json.
type warning struct {
	Warning string `json:"warning"`
}

// warn is a remark that a script must get too.
func (a *app) warn(message string) { a.complain(message, warning{Warning: message}) }

// complain writes a message to stderr or, with --json, its other form.
func (a *app) complain(message string, asJSON any) {
	if a.json {
		_, _ = os.Stderr.Write(logs.Encode(asJSON))
	} else {
		fmt.Fprintln(os.Stderr, "earshot:", render.Inert(message))
	}
}

// completeName completes a flag's value, or a command's first argument, from the roster.
func (a *app) completeName(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || a.open() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	agents, _ := a.mesh.View().Roster()
	var names []string
	for _, agent := range agents {
		names = append(names, cobra.CompletionWithDesc(agent.Name, render.Line(agent.About)))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeNames is completeName for a command whose arguments are all names.
func (a *app) completeNames(command *cobra.Command, _ []string, start string) ([]string, cobra.ShellCompDirective) {
	return a.completeName(command, nil, start)
}

// optional returns a command's only argument, or "".
func optional(args []string) string { return strings.Join(args, "") }
