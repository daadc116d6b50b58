package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

// interruptions is what interrupt prints with --json.
type interruptions struct {
	Agents []interruption `json:"agents"`
}

type interruption struct {
	Name string `json:"name"`
	// Interrupted says that a turn was ended, or one that was to follow a limit. Without it and without an error, there was none.
	Interrupted bool   `json:"interrupted"`
	Error       string `json:"error,omitempty"`
}

func (a *app) interruptCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "interrupt NAME...",
		Short: "End an agent's running turn and its command, and keep the session",
		Long: "End an agent's running turn and that turn's command. Its session, draft and background tasks stay.\n" +
			"Nothing from before rings it again, but new mail does. Its askers get a quiet notice.\n" +
			"It works for Codex, OpenCode and Kilo, and for Claude Code and Gemini CLI in tmux.\n" +
			"It exits 0 if each turn is known to be over or there was none, and otherwise 1 with the reason.",
		Example:           "  earshot interrupt codex\n  earshot interrupt --all",
		ValidArgsFunction: a.completeNames,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.interrupt(ctx, args, all) }),
	}
	command.Flags().BoolVar(&all, "all", false, "interrupt all agents that are online on this machine")
	return command
}

func (a *app) interrupt(ctx context.Context, args []string, all bool) error {
	if all == (len(args) > 0) {
		return refusal.Errorf("give either names or --all: see `earshot interrupt --help`")
	}
	names, err := a.toInterrupt(args)
	if err != nil {
		return err
	}
	result := interruptions{Agents: make([]interruption, len(names))}
	failures := make([]error, len(names))
	var calls sync.WaitGroup
	for i, name := range names {
		calls.Go(func() {
			wasWorking, err := control.Client{Mesh: a.mesh}.Interrupt(ctx, name)
			result.Agents[i] = interruption{Name: name, Interrupted: wasWorking}
			if err != nil {
				result.Agents[i] = interruption{Name: name, Error: err.Error()}
				failures[i] = fmt.Errorf("%s was not interrupted: %s", name, render.Line(err.Error()))
			}
		})
	}
	calls.Wait()
	err = a.show(result, func(out *strings.Builder) { a.printInterruptions(out, result.Agents) })
	return errors.Join(append(failures, err)...)
}

func (a *app) toInterrupt(args []string) ([]string, error) {
	if len(args) == 0 {
		return slices.DeleteFunc(a.mesh.View().Online(), isNoLocalAgent), nil
	}
	return resolveNames(args, a.knownHere)
}

func isNoLocalAgent(name string) bool {
	_, err := mesh.ParseAgent(name)
	return err != nil
}

func (a *app) printInterruptions(out *strings.Builder, outcomes []interruption) {
	for _, outcome := range outcomes {
		switch {
		case outcome.Interrupted:
			fmt.Fprintln(out, "interrupted", a.printer.Name(outcome.Name))
		case outcome.Error == "":
			fmt.Fprintln(out, a.printer.Name(outcome.Name), "was not working, and only new mail wakes it now")
		}
	}
	if len(outcomes) == 0 {
		fmt.Fprintln(out, "nobody is online")
	}
}
