package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/report"
	"earshot/mesh"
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
	withdrawn := a.countOpenRequests(session.Name(), ids)
	if err := session.Ack(ids); err != nil {
		return err
	}
	return a.show(report.Acked{Acked: len(ids)}, func(out *strings.Builder) {
		if read := len(ids) - withdrawn; read > 0 {
			fmt.Fprintf(out, "marked %d as read\n", read)
		}
		if withdrawn > 0 {
			fmt.Fprintf(out, "withdrew %d of your requests\n", withdrawn)
		}
	})
}

// countOpenRequests counts the ids that are an asker's open requests.
func (a *app) countOpenRequests(asker string, ids []string) (count int) {
	open, _ := a.mesh.Requests(asker) // Ack reports an unknown name, and a folder that cannot be read
	for _, id := range ids {
		isIt := func(request mesh.OpenRequest) bool {
			return request.From == asker && strings.EqualFold(request.ID, strings.TrimSpace(id))
		}
		if slices.ContainsFunc(open, isIt) {
			count++
		}
	}
	return count
}
