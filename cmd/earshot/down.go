package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/render"
	"earshot/cmd/internal/team"
)

// broughtDown is what down prints with --json.
type broughtDown struct {
	Stopped   []string        `json:"stopped"`
	Leftovers []team.Leftover `json:"leftovers"`
}

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop this project's team",
		Long: "Stop this project's team, as `earshot stop` does, and say which worktrees hold uncommitted or unmerged work.\n" +
			"Mail, conversations, worktrees and branches stay, and `earshot up` brings the team back.",
		Example: "  earshot down",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("down stops the whole team: `earshot stop NAME` stops one agent")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.down(ctx) }),
	}
}

func (a *app) down(ctx context.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	t := a.teamAt(dir)
	file, members, _ := membersOf(t) // a file with a mistake must not keep its team running
	ctx = interruptible(ctx)
	t.NoteDown()
	stopped, err := a.stopTeam(ctx, t, file)
	if err != nil {
		return err
	}
	// An `up` may have been just about to open a window.
	if err := t.AwaitStarts(ctx, members); err != nil {
		return err
	}
	late, err := a.stopTeam(ctx, t, file)
	if err != nil {
		return err
	}
	_, others := teamAndOthers(t, file)
	others, err = a.launcher.Started(ctx, others)
	if err != nil {
		return err
	}
	for _, name := range others {
		a.remark("%s is not in %s, and goes on running: `earshot stop %[1]s` ends it.", name, team.FileName)
	}
	for _, warning := range t.StillRunning(ctx, members) {
		a.warn(warning)
	}
	result := broughtDown{Stopped: append([]string{}, slices.Concat(stopped, late)...), Leftovers: t.Leftovers(ctx)}
	return a.show(result, func(out *strings.Builder) { a.writeBroughtDown(out, result) })
}

// stopTeam returns those that were running.
func (a *app) stopTeam(ctx context.Context, t team.Team, file *team.File) ([]string, error) {
	names, _ := teamAndOthers(t, file)
	live, err := a.launcher.Started(ctx, names)
	if err != nil {
		return nil, err
	}
	_, err = a.stopAndClose(ctx, names, live)
	return live, err
}

// teamAndOthers parts the agents that were started here.
func teamAndOthers(t team.Team, file *team.File) (names, others []string) {
	for _, m := range t.Started() {
		isNamed := func(named team.Member) bool { return named.PlainName == m.PlainName }
		if m.IsFromFile || file == nil || slices.ContainsFunc(file.Members, isNamed) {
			names = append(names, m.Name)
		} else {
			others = append(others, m.Name)
		}
	}
	slices.Sort(names)
	return names, others
}

func (a *app) writeBroughtDown(out *strings.Builder, result broughtDown) {
	a.writeStopped(out, result.Stopped, nil)
	for _, left := range result.Leftovers {
		if left.Uncommitted > 0 {
			fmt.Fprintf(out, "%s has %s\n", render.Line(left.Worktree), plural(left.Uncommitted, "uncommitted file"))
		}
		if left.Unmerged > 0 {
			fmt.Fprintf(out, "%s has %s: %s\n", render.Line(left.Branch), plural(left.Unmerged, "unmerged commit"), render.ShellWords("git", "merge", left.Branch))
		}
	}
}
