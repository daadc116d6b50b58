package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/render"
	"earshot/mesh"
)

const mayWriteHelp = "accept a run that can change files and run commands, of a CLI that cannot be kept from that"

func (a *app) askCommand() *cobra.Command {
	var inquiry ask.Inquiry
	wait := seconds(ask.DefaultWait)
	command := &cobra.Command{
		Use:   "ask CLI [PROMPT]",
		Short: "Get an answer from a read-only run of an agent CLI, or from a copy of an agent's session",
		Long: "Get an answer from a fresh run of " + strings.Join(clis.Asks.Askable(), ", ") + ".\n" +
			"With --agent in place of CLI, a copy (a fork) of that agent's session answers.\n" +
			"It knows what the agent knows, and the agent is not disturbed.\n" +
			"The run is read-only. A CLI that cannot be kept from writing is refused without --may-write.\n" +
			"Without PROMPT, or with -, the prompt is read from stdin.",
		Example: `  earshot ask codex "what does mesh/send.go do?"
  git diff | earshot ask claude "review this" --stdin --model opus --keep
  earshot ask claude --conversation ID "and the tests?"
  earshot ask --agent bob "why did you drop the cache?"`,
		Args: func(command *cobra.Command, args []string) error {
			if inquiry.Agent != "" || inquiry.Conversation != "" {
				return nil
			}
			return cobra.MinimumNArgs(1)(command, args)
		},
		ValidArgs: clis.Asks.Askable(),
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			if startsWithCLI(args, inquiry) {
				inquiry.CLI = args[0]
				args = args[1:]
			}
			inquiry.Prompt, err = a.readText(args)
			if err != nil {
				return err
			}
			inquiry.Wait = time.Duration(wait)
			return a.ask(interruptible(ctx), inquiry)
		}),
	}
	a.addStdinFlag(command)
	flags := command.Flags()
	flags.StringVar(&inquiry.Agent, "agent", "", "ask a copy of the session of the agent with this `name`, in place of a CLI")
	flags.BoolVar(&inquiry.Keep, "keep", false, "keep the conversation for follow-ups, and print its id")
	flags.StringVar(&inquiry.Conversation, "conversation", "", "continue the kept conversation with this `id`")
	flags.StringVar(&inquiry.Session, "session", "", "confirm the CLI's session `id` of a conversation that an earlier earshot kept")
	flags.Var(&wait, "wait", "stop the run after this long, and exit 3")
	flags.StringVar(&inquiry.Cwd, "cwd", "", "run in this `folder`")
	flags.StringVar(&inquiry.Model, "model", "", "use this `model` instead of the CLI's default")
	flags.BoolVar(&inquiry.MayWrite, "may-write", false, mayWriteHelp)
	_ = command.RegisterFlagCompletionFunc("agent", a.completeName)
	return command
}

// startsWithCLI allows for the CLI being left out where an agent or a conversation implies it.
func startsWithCLI(args []string, inquiry ask.Inquiry) bool {
	if inquiry.Agent == "" && inquiry.Conversation == "" {
		return true
	}
	return len(args) > 0 && clis.Asks.IsAskable(args[0])
}

// answered is the result of ask.
type answered struct {
	Answer       string `json:"answer"`
	Conversation string `json:"conversation,omitempty"`
}

func (a *app) ask(ctx context.Context, inquiry ask.Inquiry) error {
	speaker, err := a.guest()
	if err != nil {
		return err
	}
	asker := ask.Asker{CLIs: clis.Asks, Mesh: a.mesh, Name: speaker.Name(), Project: currentProject(), ShowPane: a.panes.Show}
	reply, err := asker.Ask(ctx, inquiry)
	if errors.Is(err, ask.ErrTimeout) {
		return exitError{code: exitTimedOut, message: err.Error()}
	}
	if err != nil {
		return err
	}
	if err := a.showReply(reply); err != nil {
		return err
	}
	if reply.NotStored != nil {
		a.warn("the answer was not stored: " + reply.NotStored.Error())
	}
	if reply.Conversation != "" {
		a.remark("To go on: earshot ask %s --conversation %s PROMPT", reply.CLI, reply.Conversation)
	}
	return nil
}

func (a *app) showReply(reply ask.Reply) error {
	return a.show(answered{Answer: reply.Answer, Conversation: reply.Conversation}, func(out *strings.Builder) {
		if isTerminal(os.Stdout) {
			fmt.Fprintln(out, render.Inert(reply.Answer))
		} else {
			fmt.Fprintln(out, reply.Answer) // a pipe gets its tabs as they are
		}
	})
}

// deliverCommand is the process that `send --deliver` leaves running.
func (a *app) deliverCommand() *cobra.Command {
	return &cobra.Command{
		Use:    ask.DeliverCommand,
		Hidden: true,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return clis.Asks.RunDelivery(interruptible(ctx), os.Stdin, mesh.Options{BeforeAlert: a.expectAlert, OnAlert: a.notify})
		}),
	}
}
