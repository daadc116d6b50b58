package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/mail"
)

type sendOptions struct {
	draft    mesh.Draft
	deliver  bool
	mayWrite bool
}

func (a *app) sendCommand() *cobra.Command {
	var options sendOptions
	command := &cobra.Command{
		Use:   "send TO [TEXT]",
		Short: "Send a message to a name, a comma list, group:NAME or '*'",
		Long: "Send a message to a name, a comma list, group:NAME or '*'.\n" +
			"group:here is the agents of the repository that you are in.\nWithout TEXT, or with -, the text is read from stdin.\n" +
			"Beside --reply-to, TO may be left out if the text is one argument or stdin.",
		Example: `  earshot send codex "please draw a logo"
  earshot send builder "fix the failing test" --expect-reply
  earshot send --reply-to 01KDB3V9QH00F8Z6T2M4X7C5NW --failed "the disk is full"
  git diff | earshot send reviewer "review this" --stdin --wait 120`,
		Args: func(command *cobra.Command, args []string) error {
			if options.draft.ReplyTo != "" {
				return nil
			}
			return cobra.MinimumNArgs(1)(command, args)
		},
		ValidArgsFunction: a.completeName,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.send(ctx, args, options) }),
	}
	flags := command.Flags()
	flags.StringVar(&options.draft.ReplyTo, "reply-to", "", "the `id` of the message that this answers")
	flags.BoolVar(&options.draft.ExpectReply, "expect-reply", false, "make it a request, which stays open until answered; you are told if no answer is coming")
	flags.Var((*deadline)(&options.draft.Due), "due", "make it a request that is overdue by then, such as 30m or 18:00 (default: after an hour of silence)")
	flags.BoolVar(&options.draft.Failed, "failed", false, "this answer says that the job failed")
	flags.Var((*seconds)(&options.draft.Await), "wait", "wait this long for the answers and print them (exit 3 unless everyone answers, 4 if a job failed)")
	flags.BoolVar(&options.draft.Quiet, "quiet", false, "wake nobody")
	flags.BoolVar(&options.draft.Create, "create", false, "accept a new name although it looks like a typo")
	flags.BoolVar(&options.deliver, "deliver", false, "if the recipient will not wake, have a read-only run of its CLI answer by mail")
	flags.BoolVar(&options.mayWrite, "may-write", false, "with --deliver, "+mayWriteHelp)
	a.addStdinFlag(command)
	command.MarkFlagsMutuallyExclusive("deliver", "quiet")
	return command
}

func (a *app) send(ctx context.Context, args []string, options sendOptions) error {
	if options.mayWrite && !options.deliver {
		return refusal.Errorf("--may-write is about the run that --deliver starts; add --deliver, or leave it out")
	}
	session, err := a.guest()
	if err != nil {
		return err
	}
	if a.leavesOutAddress(args, options.draft) {
		args = append([]string{""}, args...)
	}
	if err := checkQuoting(args); err != nil {
		return err
	}
	draft := options.draft
	draft.To = args[0]
	draft.Text, err = a.readText(args[1:])
	if err != nil {
		return err
	}
	if draft.Await > 0 {
		ctx = interruptible(ctx)
	}
	receipt, err := a.panes.Send(session, draft)
	if err != nil {
		return err
	}
	alert.Explain(a.mesh, draft, receipt)

	sent := report.SentOf(receipt)
	if options.deliver {
		message := mesh.Message{ID: receipt.ID, From: session.Name(), Text: draft.Text}
		sent.Deliveries = clis.Asks.DeliverAll(a.mesh, message, receipt.Recipients, ask.Question{MayWrite: options.mayWrite})
	}
	if draft.Await > 0 {
		err = a.awaitAnswers(ctx, session, sent, draft.Await)
	} else {
		err = a.showReceipt(sent)
	}
	if failed := len(receipt.Recipients) - len(receipt.Stored()); failed > 0 {
		return fmt.Errorf("%d of %d copies could not be stored: send again to those names alone", failed, len(receipt.Recipients))
	}
	return err
}

// leavesOutAddress tells `send --reply-to ID TEXT` from `send TO --reply-to ID`, whose text is stdin.
func (a *app) leavesOutAddress(args []string, draft mesh.Draft) bool {
	if draft.ReplyTo == "" || len(args) != 1 {
		return len(args) == 0
	}
	if args[0] == "-" {
		return true
	}
	isAddress := true
	mayBeNew := draft.Create || !a.input.appendStdin && stdinLooksIntended()
	for part := range strings.SplitSeq(args[0], ",") {
		_, invalid := mesh.ParseName(part)
		_, unknown := a.mesh.View().Known(part)
		isAddress = isAddress && (mesh.IsBroadcast(part) || unknown == nil || invalid == nil && mayBeNew)
	}
	return !isAddress
}

var statusMeanings = map[mesh.Status]string{
	mesh.WillWake:    "it is being woken",
	mesh.NextCall:    "it sees this when it next looks",
	mesh.Held:        "it is paused or over its wake budget; `earshot resume` wakes it",
	mesh.Offline:     "the message waits for its return",
	mesh.NeverJoined: "the message waits for it to join",
}

func (a *app) showReceipt(sent report.Sent) error {
	return a.show(sent, func(out *strings.Builder) {
		fmt.Fprintln(out, "sent", sent.ID)
		for _, recipient := range sent.Recipients {
			meaning := render.Line(cmp.Or(recipient.Error, recipient.Why, statusMeanings[recipient.Status]))
			fmt.Fprintf(out, "  %s: %s %s%s\n", a.printer.Name(recipient.Name), recipient.Status, a.printer.Dim("("+meaning+")"), circumstances(recipient))
		}
		for _, id := range sent.Closed {
			fmt.Fprintln(out, "  closes request", id)
		}
		for _, id := range sent.Withdrawn {
			fmt.Fprintf(out, "  request %s was withdrawn, and needs no answer\n", id)
		}
		if sent.LeftOpen != "" {
			fmt.Fprintf(out, "  their request stays open: to answer it, add --reply-to %s\n", sent.LeftOpen)
		}
		for _, delivery := range sent.Deliveries {
			fmt.Fprintf(out, "  %s: %s\n", a.printer.Name(delivery.Name), render.Line(delivery.String()))
		}
	})
}

// circumstances ends a recipient's line with what it was doing, and its project if that is another.
func circumstances(recipient mesh.Recipient) string {
	text := ""
	// Why tells of a dialog, and how sure that is.
	if recipient.Activity != "" && (recipient.Activity != mesh.Blocked && recipient.Activity != mesh.Limited || recipient.Why == "") {
		text += ", " + string(recipient.Activity)
	}
	if recipient.Project != "" {
		text += ", in project " + recipient.Project
	}
	return render.Line(text)
}

// sentAndAnswered is the result of a send that waited.
type sentAndAnswered struct {
	report.Sent
	report.Mail
}

// awaitAnswers prints and consumes the answers to this send, and no other mail.
func (a *app) awaitAnswers(ctx context.Context, session *mesh.Session, sent report.Sent, wait time.Duration) error {
	if !a.json {
		if err := a.showReceipt(sent); err != nil {
			return err
		}
	}
	want := mesh.Want{Wait: wait, AnswersTo: &sent.Receipt, StandIns: standIns(sent), OnlyAnswers: true}
	batch, err := session.Fetch(ctx, want)
	if err != nil {
		return fmt.Errorf("the message was sent, but its answers cannot be read: %w", err)
	}
	result := sentAndAnswered{Sent: sent, Mail: report.MailOf(batch, want, currentProject())}
	printErr := a.show(result, func(out *strings.Builder) { a.writeMessages(out, session.Name(), batch.Messages) })
	if err := finishBatch(batch, printErr); err != nil {
		return err
	}

	const later = "A later answer is ordinary mail, for `earshot messages`"
	silent := strings.Join(batch.Unanswered, ", ")
	notice := slices.IndexFunc(batch.Messages, func(message mesh.Message) bool { return message.Notice != "" })
	failed := slices.IndexFunc(batch.Messages, func(message mesh.Message) bool { return message.Failed })
	switch {
	case failed >= 0 && len(batch.Unanswered) > 0:
		return exitError{code: exitJobFailed, message: fmt.Sprintf("%s says that the job failed, and nothing came from %s. %s", batch.Messages[failed].From, silent, later)}
	case failed >= 0:
		return exitError{code: exitJobFailed, message: batch.Messages[failed].From + " says that the job failed"}
	case len(batch.Unanswered) == 0:
		return nil
	case notice >= 0 && batch.Messages[notice].Notice == mail.NoticeWithdrawn:
		return exitError{code: exitTimedOut, message: "the person has withdrawn the request, with no answer from " + silent}
	case notice >= 0:
		why := batch.Messages[notice]
		return exitError{code: exitTimedOut, message: fmt.Sprintf("a notice about %s (%s) ended the wait, with no answer from %s. %s", why.From, why.Notice, silent, later)}
	case ctx.Err() != nil:
		return fmt.Errorf("the message was sent, but the wait was interrupted with no answer from %s. %s", silent, later)
	}
	return exitError{code: exitTimedOut, message: fmt.Sprintf("not everyone has answered: nothing came from %s. %s", silent, later)}
}

// standIns names the recipients for which --deliver has started a one-shot run.
func standIns(sent report.Sent) (names []string) {
	for _, delivery := range sent.Deliveries {
		if delivery.Started != "" {
			names = append(names, delivery.Name)
		}
	}
	return names
}
