package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh/view"
)

func (a *app) requestsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "requests [NAME]",
		Short: "List the open requests: who still owes whom an answer",
		Long: `List the open requests, oldest first: all, or those that one name made or owes.
A request is a message sent with --expect-reply. Its asker withdraws it with ack.`,
		Example: `  earshot requests
  earshot requests codex --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE: a.action(func(_ context.Context, args []string) error {
			open, err := a.mesh.View().Requests(optional(args))
			if err != nil {
				return err
			}
			if len(open) == 0 {
				a.remark("No request is open.")
			}
			return a.show(report.Requests{Requests: open}, func(out *strings.Builder) {
				for _, request := range open {
					a.writeRequest(out, request)
				}
			})
		}),
	}
}

func (a *app) writeRequest(out *strings.Builder, request view.OpenRequest) {
	const (
		margin    = "    "
		textWidth = 80 - len(margin)
	)
	p := a.printer
	state := p.Warn("unread")
	if request.Read {
		state = "read"
	}
	fmt.Fprintf(out, "%s %s → %s  %s · %s\n", p.Dim(render.Clock(request.Time, time.TimeOnly)), p.Name(request.From), p.Name(request.To), p.Dim(render.Line(request.ID)), state)
	fmt.Fprintln(out, margin+render.Fit(render.Line(request.Text), textWidth))
}
