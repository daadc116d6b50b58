package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/report"
	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/state"
	"earshot/mesh"
	"earshot/mesh/replica"
)

// A checkup is the health tool's result, with the slower checks that only the command makes.
type checkup struct {
	report.Health
	DamagedLines int           `json:"damaged_lines"`
	Damage       []mesh.Damage `json:"damage,omitempty"`
	Warning      string        `json:"warning,omitempty"`
	// Restart names the agents whose server is another version of earshot.
	Restart []string `json:"restart,omitempty"`
	// PrivateProblem says why the private state cannot be written.
	PrivateProblem string               `json:"private_problem,omitempty"`
	CLIs           []setup.Registration `json:"clis"`
	Alerts         alertCheck           `json:"alerts"`
	Settings       settingsCheck        `json:"settings"`
}

// A settingsCheck has the settings that are not the default, and the mistakes in their file.
type settingsCheck struct {
	File     string          `json:"file"`
	Values   []state.Setting `json:"values"`
	Mistakes []state.Mistake `json:"mistakes,omitempty"`
}

// An alertCheck has this shell's setting notify, and how the last alerts of any process went.
type alertCheck struct {
	Program string `json:"program,omitempty"`
	Problem string `json:"problem,omitempty"`
	mesh.AlertStatus
}

func (a *app) checkAlerts() alertCheck {
	result := alertCheck{AlertStatus: a.mesh.AlertStatus()}
	target := alert.Current()
	if target == alert.Off {
		return result
	}
	result.Program = state.WithoutPassword(string(target))
	if err := target.Check(); err != nil {
		result.Problem = err.Error()
	}
	return result
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check earshot's folder, the logs, settings, tmux, alerts and your agent CLIs, and show who is online",
		Long: "Check earshot's folder, the logs, settings, tmux, alerts and your agent CLIs, and show who is online.\n" +
			"It reads every log whole, to count damaged lines, and exits 1 if the folder is unusable.",
		Example: "  earshot check",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			result := a.checkup(ctx)
			if err := a.show(result, func(out *strings.Builder) { a.writeCheckup(out, result) }); err != nil {
				return err
			}
			if !result.usable() {
				return exitError{code: exitFailed}
			}
			return nil
		}),
	}
}

func (a *app) checkup(ctx context.Context) checkup {
	result := checkup{Health: report.HealthOf(a.mesh, a.panes.Health(ctx), buildVersion(), a.mesh.View().Agents), CLIs: clis.Setups.Registrations()}
	result.Name, _ = mesh.ParseName(a.speaker())
	result.Damage, _ = a.mesh.Check() // a folder that cannot be listed is already the Problem
	result.Restart = a.mesh.OnOtherVersions()
	result.Alerts = a.checkAlerts()
	result.Settings = settingsCheck{File: state.SettingsFile(), Values: a.settings.Chosen(), Mistakes: a.settings.Mistakes}
	for i, setting := range result.Settings.Values {
		result.Settings.Values[i].Value = state.WithoutPassword(setting.Value)
		result.Settings.Values[i].Hides = state.WithoutPassword(setting.Hides)
	}
	result.Warning = a.oldServerWarning()
	if err := state.OfFolder(a.mesh.Dir()).Writable(); err != nil {
		result.PrivateProblem = err.Error()
	}
	for _, damage := range result.Damage {
		result.DamagedLines += damage.Lines
	}
	return result
}

func (c checkup) usable() bool {
	return c.Problem == "" && !slices.ContainsFunc(c.Damage, func(damage mesh.Damage) bool { return damage.Error != "" })
}

func (a *app) writeCheckup(out *strings.Builder, result checkup) {
	rows := checkRows{out: out, printer: a.printer}
	rows.plain("version", "%s", result.Version)
	if len(result.Restart) > 0 {
		rows.warn("version", "restart these agents, which run another version of earshot: %s", strings.Join(result.Restart, ", "))
	}
	rows.folder(result)
	rows.settings(result.Settings)
	rows.plain("tmux", "%s", result.Tmux)
	rows.alerts(result.Alerts)
	rows.clis(result.CLIs)
	if result.Link != nil {
		rows.link(result.Link)
	}
	rows.agents(result)
	if len(result.Agents) > 0 {
		fmt.Fprintln(out)
		a.writeRecentRoster(out, result.Agents)
	}
}

// checkRows writes a checkup as labelled lines.
type checkRows struct {
	out     *strings.Builder
	printer *render.Printer
}

func (r checkRows) row(label, text string) {
	fmt.Fprintln(r.out, r.printer.Dim(fmt.Sprintf("%-8s", label)), text)
}

func (r checkRows) plain(label, format string, args ...any) {
	r.row(label, render.Line(fmt.Sprintf(format, args...)))
}

func (r checkRows) warn(label, format string, args ...any) {
	r.row(label, r.printer.Warn(render.Line(fmt.Sprintf(format, args...))))
}

func (r checkRows) folder(result checkup) {
	if result.Problem != "" {
		r.warn("folder", "%s", result.Problem)
	} else {
		r.plain("folder", "%s is writable", result.Folder)
	}
	if result.Warning != "" {
		r.warn("folder", "%s", result.Warning)
	}
	if result.PrivateProblem != "" {
		r.warn("home", "mail flows, but run, forks and kept asks need private state in a writable home folder: %s", result.PrivateProblem)
	}
	if len(result.Damage) == 0 && result.Problem == "" {
		r.plain("logs", "no damaged lines")
	}
	for _, damage := range result.Damage {
		if damage.Error != "" {
			r.warn("logs", "%s", damage.Error)
		} else {
			r.warn("logs", "%d damaged in %s, from line %d: such lines are skipped and kept", damage.Lines, damage.Log, damage.FirstLine)
		}
	}
}

func (r checkRows) settings(settings settingsCheck) {
	if len(settings.Values) == 0 && len(settings.Mistakes) == 0 {
		r.plain("settings", "all are the default; they go in %s", settings.File)
	}
	for _, s := range settings.Values {
		switch {
		case s.Hides != "":
			r.warn("settings", "%s is %s, from %s, which hides %s on line %d of %s", s.Key, s.Value, s.Variable, s.Hides, s.Line, settings.File)
		case s.Source == state.FromFile:
			r.plain("settings", "%s is %s, from line %d of %s", s.Key, s.Value, s.Line, settings.File)
		case s.Line > 0:
			r.plain("settings", "%s is %s, from %s, which would hide a change to line %d of %s", s.Key, s.Value, s.Variable, s.Line, settings.File)
		default:
			r.plain("settings", "%s is %s, from %s", s.Key, s.Value, s.Variable)
		}
	}
	for _, mistake := range settings.Mistakes {
		r.warn("settings", "%s", mistake)
	}
}

func (r checkRows) alerts(alerts alertCheck) {
	switch {
	case alerts.Program == "":
		r.plain("alerts", "are off: set notify in %s to desktop, an ntfy topic's URL or a program", state.SettingsFile())
	case alerts.Problem != "":
		r.warn("alerts", "%s", alerts.Problem)
	default:
		r.plain("alerts", "go to %s", alerts.Program)
	}
	if alerts.Failure != "" && alerts.Failure != alerts.Problem {
		r.warn("alerts", "the last one, at %s, failed, and is tried again while its cause waits: %s", render.Clock(alerts.FailedAt, "15:04"), alerts.Failure)
	}
	if alerts.Spent {
		r.warn("alerts", "the last minute had %d, so more are folded into one that follows", mesh.AlertsPerMinute)
	}
}

func (r checkRows) clis(registrations []setup.Registration) {
	for _, registration := range registrations {
		switch {
		case registration.Problem != "":
			r.warn(registration.CLI, "%s", registration.Problem)
		case registration.Command == "":
			r.plain(registration.CLI, "earshot is registered, by its URL")
		default:
			r.plain(registration.CLI, "earshot is registered, and %s exists", registration.Command)
		}
		for _, missing := range registration.Missing {
			r.warn(registration.CLI, "%s", missing)
		}
	}
}

func (r checkRows) link(link *replica.LinkStatus) {
	switch link.State {
	case "connected":
		r.plain("link", "connected to %s as %s, in the mesh %s", link.Server, link.Machine, link.Mesh)
	case "stopped":
		r.warn("link", "stopped: mail for other machines waits until `earshot link URL` runs")
	default:
		r.warn("link", "connecting as %s. %s", link.Machine, link.Problem)
	}
	for _, machine := range link.Machines {
		if machine.Online {
			r.plain("machine", "%s is online, and is owed %s", machine.Name, render.Count(machine.Owed))
		} else {
			r.warn("machine", "%s is offline, and is owed %s", machine.Name, render.Count(machine.Owed))
		}
	}
	if link.SetAside > 0 {
		r.warn("link", "%s from the network set aside in %s", render.Count(link.SetAside), link.Aside)
	}
}

func (r checkRows) agents(result checkup) {
	if result.Paused {
		r.warn("bells", "paused: `earshot resume` lifts it")
	}
	online := 0
	for _, agent := range result.Agents {
		if agent.Online {
			online++
		}
		if agent.Held != "" && (agent.Unread > 0 || !result.Paused) {
			r.warn("held", "%s has %s unread and is %s", agent.Name, render.Count(agent.Unread), agent.Held)
		}
	}
	r.plain("agents", "%d of %d online", online, len(result.Agents))
}
