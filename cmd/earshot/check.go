package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/mesh"
)

// A checkup is health, and what only a person has the time for.
type checkup struct {
	report.Health
	DamagedLines int           `json:"damaged_lines"`
	Damage       []mesh.Damage `json:"damage,omitempty"`
	Warning      string        `json:"warning,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Check the folder, the logs and tmux, and show who is online",
		Long:    "Check the folder, the logs and tmux, and show who is online.\nIt reads every log whole, to count damaged lines, and exits 1 if the folder is unusable.",
		Example: "  earshot check",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			result := checkup{Health: report.HealthOf(ctx, a.mesh, a.panes, buildVersion())}
			result.Name, _ = mesh.ParseName(a.speaker())
			result.Damage, _ = a.mesh.Check() // a folder that cannot be listed is already the Problem
			result.Warning = a.oldServerWarning()
			usable := result.Problem == ""
			for _, damage := range result.Damage {
				result.DamagedLines += damage.Lines
				usable = usable && damage.Error == ""
			}
			err := a.show(result, func(out *strings.Builder) { a.writeCheckup(out, result) })
			if err == nil && !usable {
				return exitError{code: exitFailed}
			}
			return err
		}),
	}
}

func (a *app) writeCheckup(out *strings.Builder, result checkup) {
	row := func(label string, style func(string) string, format string, args ...any) {
		fmt.Fprintln(out, a.printer.Dim(fmt.Sprintf("%-8s", label)), style(render.Line(fmt.Sprintf(format, args...))))
	}
	plain, warn := func(text string) string { return text }, a.printer.Warn

	row("version", plain, "%s", result.Version)
	if result.Problem != "" {
		row("folder", warn, "%s", result.Problem)
	} else {
		row("folder", plain, "%s is writable", result.Folder)
	}
	if result.Warning != "" {
		row("folder", warn, "%s", result.Warning)
	}
	if len(result.Damage) == 0 && result.Problem == "" {
		row("logs", plain, "no damaged lines")
	}
	for _, damage := range result.Damage {
		if damage.Error != "" {
			row("logs", warn, "%s", damage.Error)
		} else {
			row("logs", warn, "%d damaged in %s, from line %d: such lines are skipped and kept", damage.Lines, damage.Log, damage.FirstLine)
		}
	}
	row("tmux", plain, "%s", result.Tmux)
	if link := result.Link; link != nil {
		switch link.State {
		case "connected":
			row("link", plain, "connected to %s as %s, in the mesh %s", link.Server, link.Machine, link.Mesh)
		case "stopped":
			row("link", warn, "stopped: mail for other machines waits until `earshot link URL` runs")
		default:
			row("link", warn, "connecting as %s. %s", link.Machine, link.Problem)
		}
		for _, machine := range link.Machines {
			if machine.Online {
				row("machine", plain, "%s is online, and is owed %s", machine.Name, countOf(machine.Owed))
			} else {
				row("machine", warn, "%s is offline, and is owed %s", machine.Name, countOf(machine.Owed))
			}
		}
		if link.SetAside > 0 {
			row("link", warn, "%s from the network set aside in %s", countOf(link.SetAside), link.Aside)
		}
	}
	if result.Paused {
		row("bells", warn, "paused: `earshot resume` lifts it")
	}
	online := 0
	for _, agent := range result.Agents {
		if agent.Online {
			online++
		}
		if agent.Held != "" && (agent.Unread > 0 || !result.Paused) {
			row("held", warn, "%s has %s unread and is %s", agent.Name, countOf(agent.Unread), agent.Held)
		}
	}
	row("agents", plain, "%d of %d online", online, len(result.Agents))
	if len(result.Agents) > 0 {
		fmt.Fprintln(out)
		a.writeRoster(out, result.Agents)
	}
}
