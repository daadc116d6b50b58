package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/setup"
)

// setupResult is what setup prints with --json.
type setupResult struct {
	setup.Setup
	setup.Result
	// KeptNames are the chosen names that an upgrade has carried over.
	KeptNames []string `json:"kept_names,omitempty"`
}

func (a *app) setupCommand() *cobra.Command {
	var job setup.Setup
	command := &cobra.Command{
		Use:   "setup [CLI...]",
		Short: "Add earshot to your agent CLIs",
		Long: "Add earshot's MCP server to the named CLIs, or to all that are installed. Restart them afterwards.\n" +
			"It also approves the messaging tools, turns on automatic names, and installs hooks that tell who is working.\n" +
			"It knows " + strings.Join(clis.Setups.Names(), ", ") + ".\n" +
			"EARSHOT_DIR is passed on to the CLIs, and the other EARSHOT_ settings are saved in ~/.config/earshot/config.toml.",
		Example:   "  earshot setup\n  earshot setup codex --dry-run\n  earshot setup --remove",
		ValidArgs: clis.Setups.Names(),
		PreRun: func(command *cobra.Command, _ []string) {
			job.KeepAutoName = !command.Flags().Changed("auto-name")
			job.KeepHooks = !command.Flags().Changed("hooks")
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			interruptible(ctx) // it is over in a moment, and a signal must not cut a write short
			a.warnOfOldServer()
			done, err := job.Run(clis.Setups, args)
			if err != nil {
				return err
			}
			result := setupResult{Setup: job, Result: done}
			if done.IsUpgrade && !job.DryRun && !job.Remove {
				result.KeptNames, err = a.mesh.AdoptNames()
			}
			return errors.Join(a.show(result, result.write), result.failure(), err)
		}),
	}
	command.Flags().BoolVar(&job.DryRun, "dry-run", false, "only print what would change")
	command.Flags().BoolVar(&job.Remove, "remove", false, "take earshot out of the CLIs' settings; messages stay")
	command.Flags().BoolVar(&job.AutoName, "auto-name", true, "give each interactive session a name by itself; --auto-name=false does not, and is remembered")
	command.Flags().BoolVar(&job.Hooks, "hooks", true, "install the hooks that tell who is working, idle or blocked; --hooks=false does not, and is remembered")
	command.Flags().BoolVar(&job.CodexUnload, "codex-unload", false, "have Codex's daemon drop a closed session at once, and not after a minute")
	command.Flags().BoolVar(&job.CopilotExperimental, "copilot-experimental", false, "turn on Copilot CLI's experimental mode, without which mail cannot wake it")
	command.Flags().BoolVar(&job.GrokLeader, "grok-leader", false, "have Grok's terminals share its daemon, without which mail cannot wake it")
	return command
}

func (r setupResult) failure() error {
	var failures []error
	if r.Settings.Error != "" {
		failures = append(failures, errors.New(r.Settings.Error))
	}
	for _, outcome := range r.CLIs {
		for _, message := range outcome.Errors {
			failures = append(failures, fmt.Errorf("%s: %s", outcome.Title, message))
		}
	}
	return errors.Join(failures...)
}

func (r setupResult) write(out *strings.Builder) {
	r.writeSettings(out)
	for _, outcome := range r.CLIs {
		var lines []string
		for _, change := range outcome.Changes {
			lines = append(lines, r.describe(change))
		}
		if len(outcome.Changes) == 0 && len(outcome.Errors) == 0 {
			lines = append(lines, "nothing to change")
		}
		for _, note := range outcome.Notes {
			lines = append(lines, "note: "+render.Line(note))
		}
		if len(lines) > 0 {
			fmt.Fprintf(out, "%s\n  %s\n", outcome.Title, strings.Join(lines, "\n  "))
		}
	}
	if len(r.KeptNames) > 0 {
		fmt.Fprintf(out, "Names\n  kept %s: `earshot forget` any that is not yours\n", render.Line(strings.Join(r.KeptNames, ", ")))
	}
	if r.DryRun || r.Remove || r.failure() != nil {
		return
	}
	out.WriteString("\n" + r.howToName() + "\n")
	out.WriteString("Then tell one: Ask NAME to review my change. `earshot attach` shows them talk.\n")
}

func (r setupResult) writeSettings(out *strings.Builder) {
	if len(r.Settings.Changes) > 0 {
		fmt.Fprintf(out, "Settings in %s\n", r.Settings.File)
	}
	verb := r.verb("saved", "save")
	if r.Remove {
		verb = r.verb("removed", "remove")
	}
	for _, change := range r.Settings.Changes {
		line := fmt.Sprintf("%s %s = %s", verb, change.Key, change.Value)
		if change.From != "" {
			line += ", from " + change.From
		}
		if change.Was != "" {
			line += ", in place of " + change.Was
		}
		fmt.Fprintf(out, "  %s\n", render.Line(line))
	}
}

// verb chooses between what was done and what a dry run would do.
func (r setupResult) verb(done, planned string) string {
	if r.DryRun {
		return "would " + planned
	}
	return done
}

func (r setupResult) howToName() string {
	var mustJoin []string
	for _, outcome := range r.CLIs {
		if !outcome.AutoName {
			mustJoin = append(mustJoin, outcome.Title)
		}
	}
	const byItself = "Next, start or restart each CLI. It gets a name by itself, which `earshot agents` shows."
	switch len(mustJoin) {
	case 0:
		return byItself
	case len(r.CLIs):
		return "Next, start or restart each CLI and tell it: Join earshot as NAME."
	}
	return byItself + "\nThese do not, so tell each to join earshot as NAME: " + strings.Join(mustJoin, ", ") + "."
}

func (r setupResult) describe(change setup.Change) string {
	switch {
	case change.Followed:
		return r.verb("adjusted", "adjust") + " " + change.File + " to the change in " + change.What
	case r.Remove || change.TurnedOff:
		return r.verb("removed", "remove") + " " + change.What + " from " + change.File
	}
	return r.verb("added", "add") + " " + change.What + " to " + change.File
}
