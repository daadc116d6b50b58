// Package clis holds what earshot knows about agent CLIs: how to register with
// each ([Setup]), how to serve it ([BehaviorOf]), how to wake it ([Identify]), what
// its hooks say ([MeaningOf]) and how to run it once for an answer ([Ask]). When to ring is decided in mesh: a
// route only carries a bell.
//
// # Adding a CLI
//
// Copy cli_cursor.go, the smallest of the cli_*.go files, and fill in as much of
// the type cli as the new one supports. There is no list to extend: the commands,
// the tools and the contract suite (e2e/setup_contract_test.go) all find it.
// Then add its rows to docs/agents.md, and one to e2e/agents/table_test.go.
package clis

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/state"
)

// A cli describes one agent CLI. Only name, title and server are required.
type cli struct {
	name  string // as people type it, and as the roster shows it
	title string

	// programs are its names on the PATH, if not just name.
	programs []string
	// programKey is the setting that chooses its program.
	programKey *state.Key
	// locate finds an installation that is preferred to the PATH's.
	locate func() string

	// server is the step of setup that makes the CLI start `earshot mcp`.
	server func() serverStep
	// extraSteps is the rest of its setup, such as approving the messaging tools.
	extraSteps func() []step
	// note is what setup tells the user about it.
	note string
	// hookProblem says why its hooks do not run, and advice what else its settings leave open. Each is "" if all is well.
	hookProblem, advice func() string
	// obstacles looks for the settings that keep its entry from working.
	obstacles func(*obstacles, *entry)
	// homeVariables say where it keeps its state. Setup records them in every
	// CLI's entry, since any earshot server may have to run this CLI.
	homeVariables []string

	// client is a pattern for its name in MCP's client info, by which behavior and host are found.
	client   string
	behavior func() Behavior
	// host tells which session started this server, and how to wake it.
	host func(Client) Host
	// shownSessions lists the sessions of its daemon that a terminal shows, and may list others. Without a daemon there are none, and no error.
	shownSessions func(context.Context) ([]daemonSession, error)
	// readHook decodes the input of a hook that is a command.
	readHook func(*json.Decoder) (hookCall, error)
	// interpretHook translates an event of its hooks into signs, and what earshot may answer.
	interpretHook func(Event) Meaning
	// sessionVariables let a session's children reach it. Programs that earshot starts do not get them.
	sessionVariables []string

	// oneShot plans a read-only run that answers a prompt.
	oneShot func(turn) (run, error)
	// writes says why oneShot cannot be kept from writing. Such a run takes [Question.MayWrite].
	writes string
	// resumes says that oneShot can keep a session and continue it, and forks that it can start from a copy of an agent's.
	resumes, forks bool
	// withName adjusts its arguments under `earshot run`, if it does not pass EARSHOT_NAME on to its servers.
	withName func(args []string, name string) NamedCommand
}

var supported []*cli

// support adds a CLI. Its file calls this from init.
func support(c *cli) {
	if c.programs == nil {
		c.programs = []string{c.name}
	}
	c.programKey = state.DefineProgram(c.name)
	supported = append(supported, c)
}

func find(match func(*cli) bool) *cli {
	if i := slices.IndexFunc(supported, match); i >= 0 {
		return supported[i]
	}
	return nil
}

// lookup accepts "claude" as well as " Claude Code" and "claude-code", and a program's name such as "cn".
func lookup(name string) *cli {
	name = strings.ToLower(strings.TrimSpace(name))
	title := strings.ReplaceAll(name, "-", " ")
	return find(func(c *cli) bool {
		return name == c.name || strings.EqualFold(title, c.title) || slices.Contains(c.programs, name)
	})
}

func byClientName(name string) *cli {
	return find(func(c *cli) bool { return c.client != "" && matchesAny([]string{c.client}, name) })
}

func names(match func(*cli) bool) []string {
	var list []string
	for _, c := range supported {
		if match(c) {
			list = append(list, c.name)
		}
	}
	return list
}

// Names lists the CLIs that Setup knows.
func Names() []string { return names(func(*cli) bool { return true }) }

// Askable lists the CLIs that Ask can run.
func Askable() []string { return names(func(c *cli) bool { return c.oneShot != nil }) }

// ReadOnly lists those of them whose runs cannot write.
func ReadOnly() []string {
	return names(func(c *cli) bool { return c.oneShot != nil && c.writes == "" })
}

// GetsAutoName reports whether a CLI's sessions can get a name without a join.
func GetsAutoName(name string) bool {
	c := lookup(name)
	return c != nil && c.host != nil
}

// A NamedCommand is what a program is started with, so that the earshot server of its CLI gets a name.
type NamedCommand struct {
	Args []string
	Env  []string // to add, as KEY=VALUE
}

// Named returns how to give a name to the agent that a program runs.
func Named(program string, args []string, name string) NamedCommand {
	c := find(func(c *cli) bool { return slices.Contains(c.programs, programName(program)) })
	if c == nil || c.withName == nil {
		return namedByVariable(args, name)
	}
	return c.withName(args, name)
}

func namedByVariable(args []string, name string) NamedCommand {
	return NamedCommand{Args: args, Env: []string{"EARSHOT_NAME=" + name}}
}

// programName turns a path such as /opt/Codex.cmd into "codex".
func programName(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}
