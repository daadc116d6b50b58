package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/report"
	"earshot/mesh"
	"earshot/mesh/view"
)

// longGone is how long an agent must have been offline to be only counted.
const longGone = 24 * time.Hour

func (a *app) agentsCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "agents",
		Short: "List the agents: what each is doing, where, and what it has yet to read or answer",
		Long: "List the agents: what each is doing, where, and what it has yet to read or answer.\n" +
			"Those gone for over a day are only counted. --json always has them all.",
		Example: "  earshot agents\n  earshot agents --json | jq -r '.agents[] | select(.online) | .name'",
		Args:    cobra.NoArgs,
		RunE:    a.action(func(context.Context, []string) error { return a.agents(all) }),
	}
	command.Flags().BoolVar(&all, "all", false, "also list those gone for over a day")
	return command
}

func (a *app) agents(all bool) error {
	you, err := mesh.ParseName(a.speaker())
	if err != nil {
		return err
	}
	agents, err := a.mesh.View().Agents()
	if err != nil {
		return err
	}
	if a.settings.autoName {
		agents = report.ProjectFirst(agents, currentProject())
	}
	if len(agents) == 0 {
		a.remark("Nobody is here yet. Run `earshot setup`, then tell an agent to join earshot.")
	}
	result := report.Agents{You: you, Roster: report.Roster{Agents: agents}}
	return a.show(result, func(out *strings.Builder) {
		if all {
			a.writeRoster(out, agents)
		} else {
			a.writeRecentRoster(out, agents)
		}
	})
}

// writeRecentRoster only counts those that are long gone.
func (a *app) writeRecentRoster(out *strings.Builder, agents []view.Agent) {
	recent := slices.DeleteFunc(slices.Clone(agents), isLongGone)
	a.writeRoster(out, recent)
	gone := len(agents) - len(recent)
	if gone == 0 {
		return
	}
	withMail := 0
	for _, agent := range agents {
		if isLongGone(agent) && agent.Unread+agent.Owes > 0 {
			withMail++
		}
	}
	summary := plural(gone, "agent") + " gone for over a day"
	if withMail > 0 {
		summary += fmt.Sprintf(", %d with unread mail or open requests", withMail)
	}
	if len(recent) > 0 {
		fmt.Fprintln(out)
	}
	a.writeWrapped(out, "", summary, a.printer.Bold)
	a.writeWrapped(out, "", "`earshot agents --all` lists them. `earshot forget --offline` tidies up.", a.printer.Dim)
}

func isLongGone(agent view.Agent) bool {
	return !agent.Online && agent.Name != mesh.Human && !agent.LastSeen.IsZero() && time.Since(agent.LastSeen) > longGone
}
