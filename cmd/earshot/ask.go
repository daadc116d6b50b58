package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

func (a *app) askCommand() *cobra.Command {
	var question clis.Question
	wait := seconds(clis.DefaultWait)
	command := &cobra.Command{
		Use:   "ask CLI [PROMPT]",
		Short: "Get an answer from one fresh, read-only run of an agent CLI",
		Long: "Get an answer from one fresh run of " + strings.Join(clis.Askable(), ", ") + ".\n" +
			"The run is read-only, except with hermes. Without PROMPT, or with -, the prompt is read from stdin.",
		Example: `  earshot ask codex "what does mesh/send.go do?"
  git diff | earshot ask claude "review this" --stdin --model opus`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: clis.Askable(),
		RunE: a.action(func(ctx context.Context, args []string) error {
			prompt, err := a.readText(args[1:])
			if err != nil {
				return err
			}
			question.CLI = args[0]
			question.Prompt = prompt
			question.Wait = time.Duration(wait)
			return a.ask(interruptible(ctx), question)
		}),
	}
	a.addStdinFlag(command)
	command.Flags().Var(&wait, "wait", "stop the run after this long (exit 3)")
	command.Flags().StringVar(&question.Cwd, "cwd", "", "run in this `folder`")
	command.Flags().StringVar(&question.Model, "model", "", "use this model instead of the CLI's default")
	return command
}

// answered is the result of ask.
type answered struct {
	Answer string `json:"answer"`
}

func (a *app) ask(ctx context.Context, question clis.Question) error {
	answer, err := clis.Ask(ctx, question)
	if errors.Is(err, clis.ErrTimeout) {
		return exitError{code: exitTimedOut, message: err.Error()}
	}
	if err != nil {
		return err
	}
	return a.show(answered{Answer: answer}, func(out *strings.Builder) {
		if isTerminal(os.Stdout) {
			fmt.Fprintln(out, render.Inert(answer))
		} else {
			fmt.Fprintln(out, answer) // a pipe gets its tabs as they are
		}
	})
}

// deliverCommand is the process that `send --deliver` leaves running.
func (a *app) deliverCommand() *cobra.Command {
	return &cobra.Command{
		Use:    clis.DeliverCommand,
		Hidden: true,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return clis.RunDelivery(interruptible(ctx), os.Stdin, mesh.Options{OnAlert: a.notify})
		}),
	}
}
