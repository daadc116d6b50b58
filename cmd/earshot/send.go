package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

func (a *app) sendCommand() *cobra.Command {
	var draft mesh.Draft
	var wait seconds
	var deliver bool
	command := &cobra.Command{
		Use:   "send TO [TEXT]",
		Short: "Send a message to a name, a comma list, group:NAME or '*'",
		Long:  "Send a message to a name, a comma list, group:NAME or '*'.\nWithout TEXT, or with -, the text is read from stdin.",
		Example: `  earshot send codex "please draw a logo"
  git diff | earshot send reviewer "review this" --stdin --wait 120`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			session, err := a.mesh.Guest(a.speaker())
			if err != nil {
				return err
			}
			if err := checkQuoting(args); err != nil {
				return err
			}
			draft.To = args[0]
			if draft.Text, err = a.readText(args[1:]); err != nil {
				return err
			}
			receipt, err := a.panes.Send(session, draft)
			if err != nil {
				return err
			}
			sent := report.Sent{Receipt: receipt}
			if deliver {
				sent.Deliveries = clis.DeliverAll(a.mesh, mesh.Message{ID: receipt.ID, From: session.Name(), Text: draft.Text}, receipt.Recipients)
			}
			if wait > 0 {
				err = a.awaitAnswers(ctx, session, sent, time.Duration(wait))
			} else {
				err = a.show(sent, func(out *strings.Builder) { a.writeReceipt(out, sent) })
			}
			if failed := len(receipt.Recipients) - len(receipt.Stored()); failed > 0 {
				return fmt.Errorf("%d of %d copies could not be stored: send again to those names alone", failed, len(receipt.Recipients))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&draft.ReplyTo, "reply-to", "", "the `id` of the message that this answers")
	flags.Var(&wait, "wait", "wait this long for the answers and print them (exit 3 if they don't come)")
	flags.BoolVar(&draft.Quiet, "quiet", false, "wake nobody")
	flags.BoolVar(&draft.Create, "create", false, "accept a new name although it looks like a typo")
	flags.BoolVar(&deliver, "deliver", false, "if no live session will wake, start the recipient's CLI once; its answer comes as mail")
	a.addStdinFlag(command)
	command.MarkFlagsMutuallyExclusive("deliver", "quiet")
	return command
}

var statusMeanings = map[mesh.Status]string{
	mesh.WillWake:    "it is being woken",
	mesh.NextCall:    "it sees this when it next looks",
	mesh.Held:        "its bell is stopped until `earshot resume`",
	mesh.Offline:     "the message waits for its return",
	mesh.NeverJoined: "the message waits for it to join",
}

func (a *app) writeReceipt(out *strings.Builder, receipt report.Sent) {
	fmt.Fprintln(out, "sent", receipt.ID)
	for _, recipient := range receipt.Recipients {
		meaning := statusMeanings[recipient.Status] + render.Line(recipient.Error)
		fmt.Fprintf(out, "  %s: %s %s\n", a.printer.Name(recipient.Name), recipient.Status, a.printer.Dim("("+meaning+")"))
	}
	for _, delivery := range receipt.Deliveries {
		fmt.Fprintf(out, "  %s: %s\n", a.printer.Name(delivery.Name), render.Line(delivery.String()))
	}
}

func (a *app) awaitAnswers(ctx context.Context, session *mesh.Session, sent report.Sent, wait time.Duration) error {
	if !a.json {
		if err := a.show(nil, func(out *strings.Builder) { a.writeReceipt(out, sent) }); err != nil {
			return err
		}
	}
	// A one-shot run is worth waiting for, although its agent is not online.
	receipt := sent.Receipt
	receipt.Recipients = slices.Clone(receipt.Recipients)
	for i, delivery := range sent.Deliveries {
		if delivery.Started != "" {
			receipt.Recipients[i].Status = mesh.WillWake
		}
	}
	ctx, want := interruptible(ctx), mesh.Want{Wait: wait, AnswersTo: &receipt}
	batch, err := session.Fetch(ctx, want)
	if errors.Is(err, mesh.ErrHeld) {
		want.Peek = true // the answers are the live session's to read
		batch, err = session.Fetch(ctx, want)
	}
	if err != nil {
		return fmt.Errorf("the message was sent, but its answers cannot be read: %w", err)
	}
	mail := report.MailOf(batch, want)
	err = a.handOver(batch, struct {
		report.Sent
		report.Mail
	}{sent, mail})
	if err == nil && (batch.TimedOut || len(batch.Messages) == 0) {
		return exitError{exitTimedOut, "not everyone has answered: a later answer is ordinary mail, for `earshot messages`"}
	}
	return err
}
