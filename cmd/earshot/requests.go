package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

func (a *app) requestsCommand() *cobra.Command {
	var since time.Time
	command := &cobra.Command{
		Use:   "requests [NAME]",
		Short: "List the open requests: who still owes whom an answer",
		Long: `List the open requests, oldest first: all, or those that one name made or owes.
With --since, also those that have closed since then, each with the start of its answer.
A request is a message sent with --expect-reply. Its asker withdraws it with ack.`,
		Example: `  earshot requests
  earshot requests --since 12h
  earshot requests codex --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName,
		RunE:              a.action(func(_ context.Context, args []string) error { return a.listRequests(optional(args), since) }),
	}
	command.Flags().Var((*moment)(&since), "since", "also those that have closed from this time on: "+momentHelp)
	return command
}

func (a *app) listRequests(name string, since time.Time) error {
	jobs, err := a.mesh.View().RequestsSince(name, since)
	if err != nil {
		return err
	}
	if len(jobs) == 0 && since.IsZero() {
		a.remark("No request is open.")
	} else if len(jobs) == 0 {
		a.remark("No request is open, or has closed since then.")
	}
	return a.show(report.Requests{Requests: jobs}, func(out *strings.Builder) {
		for _, job := range jobs {
			a.writeJob(out, job)
		}
		if len(jobs) > 0 && !since.IsZero() {
			fmt.Fprintln(out, a.tally(jobs))
		}
	})
}

func (a *app) writeJob(out *strings.Builder, job view.Job) {
	const (
		margin    = "    "
		textWidth = 80 - len(margin)
	)
	p := a.printer
	state := p.Warn("unread")
	if job.State != view.RequestOpen {
		state = p.ByState(job.State, string(job.State)) + " " + p.Dim(render.Clock(job.Closed, time.TimeOnly))
	} else if job.Read {
		state = "read"
	}
	if job.Overdue {
		state += " · " + p.Warn("overdue")
	} else if job.State == view.RequestOpen && !job.Due.IsZero() {
		state += " · due " + render.Clock(job.Due, time.TimeOnly)
	}
	fmt.Fprintf(out, "%s %s → %s  %s · %s\n", p.Dim(render.Clock(job.Time, time.TimeOnly)), p.Name(job.From), p.Name(job.To), p.Dim(render.Line(job.ID)), state)
	fmt.Fprintln(out, margin+render.Fit(render.Line(job.Text), textWidth))
	if job.Answer != nil {
		fmt.Fprintln(out, margin+render.Fit("↳ "+render.Line(job.Answer.Text), textWidth))
	}
	if why := a.whyItLies(job); why != "" {
		fmt.Fprintln(out, margin+p.Warn(render.Line("! "+job.To+" "+why)))
	}
}

// whyItLies follows the recipient's name. It is "" for a job that has closed, or may be under way.
func (a *app) whyItLies(job view.Job) string {
	if job.State != view.RequestOpen || job.To == mesh.Human || job.Stalled != "" {
		return job.Stalled
	}
	agent, err := a.mesh.View().Agent(job.To)
	isStuck := err == nil && !agent.IsStarting && !agent.Online || agent.Activity == mesh.Blocked || agent.Activity == mesh.Limited
	if !isStuck && !job.Read && agent.Held != "" {
		return "is " + agent.Held
	}
	if !isStuck {
		return ""
	}
	_, state, _ := strings.Cut(render.State(agent), " ") // behind its mark
	if agent.ActivityUnsure {
		return state
	}
	return "is " + state
}

// tally counts the jobs in each state.
func (a *app) tally(jobs []view.Job) string {
	counts := map[view.RequestState]int{}
	stalled := 0
	for _, job := range jobs {
		counts[job.State]++
		if job.Stalled != "" {
			stalled++
		}
	}
	var parts []string
	for _, state := range []view.RequestState{view.RequestAnswered, view.RequestFailed, view.RequestWithdrawn, view.RequestLapsed, view.RequestOpen} {
		if counts[state] > 0 {
			parts = append(parts, a.printer.ByState(state, fmt.Sprint(counts[state], " ", state)))
		}
	}
	if stalled > 0 {
		parts = append(parts, a.printer.Warn(fmt.Sprint("of which ", stalled, " stalled")))
	}
	return strings.Join(parts, ", ")
}
