package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/report"
)

func (a *app) ackCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ack ID...",
		Short: "Mark messages as read, or withdraw your own requests",
		Long:  "Mark messages as read.\nThe id of a request that you made withdraws it, and tells those who owe it an answer.",
		Example: `  earshot messages --peek
  earshot ack 01KDB3V9QH00F8Z6T2M4X7C5NW`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(_ context.Context, ids []string) error { return a.ack(ids) }),
	}
}

func (a *app) ack(ids []string) error {
	session, err := a.guest()
	if err != nil {
		return err
	}
	counts, err := session.Ack(ids)
	if err != nil {
		return err
	}
	return a.show(report.Acked{Acked: len(ids), WithdrawnFrom: counts.WithdrawnFrom}, func(out *strings.Builder) {
		if counts.Read > 0 {
			fmt.Fprintf(out, "marked %d as read\n", counts.Read)
		}
		if counts.Withdrawn > 0 {
			fmt.Fprintf(out, "withdrew %d of your requests, from %s\n", counts.Withdrawn, strings.Join(counts.WithdrawnFrom, ", "))
		}
		if counts.Closed > 0 {
			fmt.Fprintf(out, "%d of your requests had already closed\n", counts.Closed)
		}
	})
}
