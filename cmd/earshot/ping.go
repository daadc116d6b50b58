package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

func (a *app) pingCommand() *cobra.Command {
	var tag string
	command := &cobra.Command{
		Use:   "ping SUMMARY",
		Short: "Tell this repository's agents that an API, a schema or the like has changed",
		Long: "Make a change ping: a short note for this repository's agents that an API, a schema or the like has changed.\n" +
			"It wakes nobody. `earshot pings` lists them.",
		Example:           `  earshot ping "[API_UPDATED] GET /orders now pages with cursor"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(_ context.Context, args []string) error {
			summary, err := a.readText(args)
			if err != nil {
				return err
			}
			ping, err := a.mesh.Ping(a.speaker(), currentProject(), tag, summary)
			if err != nil {
				return err
			}
			a.panes.Show(mesh.Changes)
			return a.show(report.Pinged{ID: ping.ID}, func(out *strings.Builder) { fmt.Fprintln(out, "pinged", ping.ID) })
		}),
	}
	a.addStdinFlag(command)
	command.Flags().StringVar(&tag, "tag", "", "the kind of change, such as API_UPDATED")
	return command
}

func (a *app) pingsCommand() *cobra.Command {
	var query view.PingQuery
	var allProjects bool
	command := &cobra.Command{
		Use:     "pings",
		Short:   "Print the latest notes that ping made in this repository",
		Example: "  earshot pings --limit 5",
		Args:    cobra.NoArgs,
		RunE: a.action(func(context.Context, []string) error {
			if !allProjects {
				query.Project = currentProject()
			}
			pings, err := a.mesh.View().Pings(query)
			if err != nil {
				return err
			}
			if len(pings) == 0 {
				a.remark("No pings.")
			}
			return a.show(report.Pings{Pings: pings}, func(out *strings.Builder) {
				for _, ping := range slices.Backward(pings) {
					a.writePing(out, ping)
				}
			})
		}),
	}
	command.Flags().Var((*count)(&query.Limit), "limit", "print at most this many (default 20)")
	command.Flags().StringVar(&query.Since, "since", "", "only those after the ping with this `id`")
	command.Flags().BoolVar(&allProjects, "all-projects", false, "also those of other repositories")
	return command
}

func (a *app) writePing(out *strings.Builder, ping mesh.Ping) {
	header := []string{a.printer.Dim(render.Clock(ping.Time, time.TimeOnly)), a.printer.Name(ping.From)}
	if ping.Project != "" {
		header = append(header, "in", render.Line(ping.Project))
	}
	if ping.Tag != "" {
		header = append(header, a.printer.Warn("["+render.Line(ping.Tag)+"]"))
	}
	fmt.Fprintln(out, strings.Join(header, " "), a.printer.Dim(ping.ID))
	fmt.Fprintln(out, strings.Join(a.printer.Body("  ", ping.Summary), "\n"))
}
