package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

func (a *app) messagesCommand() *cobra.Command {
	var want mesh.Want
	command := &cobra.Command{
		Use:   "messages",
		Short: "Print unread mail, oldest first, and mark it as read",
		Example: `  earshot messages
  earshot messages --as builder --wait 60 --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("to read another name's mail, write --as %.130q", args[0])
			}
			return nil
		},
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.messages(ctx, want) }),
	}
	command.Flags().Var((*seconds)(&want.Wait), "wait", "wait this long for mail (exit 3 if none comes)")
	command.Flags().Var((*count)(&want.Limit), "limit", "print at most this many")
	command.Flags().BoolVar(&want.Peek, "peek", false, "leave the mail unread")
	return command
}

func (a *app) messages(ctx context.Context, want mesh.Want) error {
	session, err := a.guest()
	if err != nil {
		return err
	}
	if want.Wait > 0 {
		ctx = interruptible(ctx)
	}
	printed, err := a.printMail(ctx, session, want)
	if errors.Is(err, mesh.ErrHeld) {
		return fmt.Errorf("%w, with --peek", err)
	}
	if err != nil {
		return err
	}

	name := session.Name()
	if printed.damaged > 0 {
		a.remark("Passed over damaged lines (%d) in %s, which may have been mail. `earshot check` says where.", printed.damaged, a.mesh.LogPath(name))
	}
	switch {
	case printed.remaining > 0:
		a.remark("%s more unread.", render.Count(printed.remaining))
	case printed.messages > 0:
	case ctx.Err() != nil:
		return errors.New("the wait was interrupted before any mail came")
	case want.Wait > 0:
		return exitError{code: exitTimedOut, message: fmt.Sprintf("no mail came for %s within %s", name, want.Wait.Round(time.Millisecond))}
	default:
		a.remarkOnEmptyMailbox(name)
	}
	return nil
}

func (a *app) remarkOnEmptyMailbox(name string) {
	if _, unknown := a.known(name); unknown != nil && name != mesh.Script {
		a.remark("There is no unread mail, and %v", unknown)
	} else {
		a.remark("%s has no unread mail.", name)
	}
}

// mailCounts sums up the batches that were printed.
type mailCounts struct{ messages, remaining, damaged int }

// printMail fetches, prints and marks one batch after another, so that neither
// the memory nor the time under the mailbox's lock grows with the backlog.
func (a *app) printMail(ctx context.Context, session *mesh.Session, want mesh.Want) (mailCounts, error) {
	var counts mailCounts
	limit := want.Limit
	list := jsonList{key: "messages"}
	for {
		want.Fits = oneBatch()
		batch, err := session.Fetch(ctx, want)
		if err != nil && counts.messages > 0 && a.json {
			// What was printed is marked as read, so it has to be valid JSON.
			return counts, errors.Join(err, writeStdout(list.end(counts.report())))
		}
		if err != nil {
			return counts, err
		}
		counts.messages += len(batch.Messages)
		counts.damaged += batch.Damaged
		counts.remaining = batch.Remaining
		last := batch.Remaining == 0 || counts.messages == limit || ctx.Err() != nil

		var out strings.Builder
		if a.json {
			for _, message := range batch.Messages {
				out.Write(list.add(message.SeenFrom(currentProject())))
			}
			if last {
				out.Write(list.end(counts.report()))
			}
		} else {
			a.writeMessages(&out, session.Name(), batch.Messages)
		}
		if err := finishBatch(batch, writeStdout([]byte(out.String()))); err != nil || last {
			return counts, err
		}

		want.Wait = 0
		if want.Peek {
			want.After = batch
		}
		if limit > 0 {
			want.Limit = limit - counts.messages
		}
	}
}

// report returns the fields of the result that follow its messages.
func (counts mailCounts) report() report.Mail {
	return report.Mail{Remaining: &counts.remaining, Damaged: counts.damaged}
}

// oneBatch returns a Fits that takes about 2 MiB, and at least one message.
func oneBatch() func(mesh.Message) bool {
	const (
		batchBytes = 2 << 20
		fieldBytes = 128 // of a message's other fields
	)
	used := 0
	return func(message mesh.Message) bool {
		fits := used < batchBytes
		used += len(message.Text) + fieldBytes
		return fits
	}
}

func (a *app) writeMessages(out *strings.Builder, reader string, messages []mesh.Message) {
	var entries []*view.Entry
	for _, message := range messages {
		entries = append(entries, &view.Entry{Message: message.SeenFrom(currentProject()), Recipients: []string{reader}})
	}
	a.mesh.View().UpdateRequests(entries...)
	for _, entry := range entries {
		out.WriteString(a.printer.Entry(*entry, ""))
	}
}

// finishBatch marks a batch as read, but only if printing it worked.
func finishBatch(batch *mesh.Batch, printErr error) error {
	if len(batch.Messages) > 0 && stdoutWasClosed() {
		printErr = errors.New("stdout is closed")
	}
	markErr := batch.Done(printErr == nil)
	if printErr != nil {
		return fmt.Errorf("%w; the mail stays unread", printErr)
	}
	if markErr != nil {
		return fmt.Errorf("the mail could not be marked as read, so it will come again: %w", markErr)
	}
	return nil
}
