package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
	"earshot/cmd/internal/team"
	"earshot/mesh"
)

type upOptions struct{ afresh, yes bool }

// broughtUp is what up prints with --json.
type broughtUp struct {
	Agents []team.Outcome `json:"agents"`
}

func (a *app) upCommand() *cobra.Command {
	var options upOptions
	command := &cobra.Command{
		Use:   "up [NAME...]",
		Short: "Start this project's team, or bring it back with its conversations",
		Long: "Start the agents in this repository's earshot.toml that are not running, each with its last conversation.\n" +
			"It first shows what the file would run, and asks. Without a file, it brings back what `earshot run` started here.\n" +
			"It exits 0 once all can be woken, or 3 after 60 s.",
		Example:           "  earshot up\n  earshot up --new backend\n  earshot up > earshot.toml   # with no team yet: a file to start from",
		ValidArgsFunction: a.completeMembers,
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.up(ctx, args, options) }),
	}
	command.Flags().BoolVar(&options.afresh, "new", false, "start new conversations, and restart the running agents that are named")
	command.Flags().BoolVar(&options.yes, "yes", false, "agree to the file for this run, unseen")
	return command
}

// teamAt returns the team of a folder's place. It shows the steps of its work on stderr.
func (a *app) teamAt(dir string) team.Team {
	var mu sync.Mutex
	var remarks []string
	tell := func(name, text string) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case name != "":
			a.remark("%s: %s", name, text)
		case !slices.Contains(remarks, text):
			remarks = append(remarks, text)
			a.warn(text)
		}
	}
	stop := func(ctx context.Context, name string) error {
		return a.endSessions(ctx, []string{name}, a.orphanedSessions([]string{name}))
	}
	return team.Team{Place: team.Find(dir), Mesh: a.mesh, Launcher: a.launcher, Began: time.Now(), Stop: stop, Tell: tell}
}

func (a *app) up(ctx context.Context, args []string, options upOptions) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	t := a.teamAt(dir)
	if stray := t.Place.StrayFile(dir); stray != "" {
		a.warn(fmt.Sprintf("%s is left out: the team's file is %s", stray, filepath.Join(t.Place.Main, team.FileName)))
	}
	file, all, err := membersOf(t)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return a.offerStarter(t.Place)
	}
	members, err := chosenMembers(t, all, args)
	if err != nil {
		return err
	}
	if err := t.CheckMeans(); err != nil {
		return err
	}
	if file != nil && !options.yes {
		if err := askForConsent(t, file); err != nil {
			return err
		}
	}
	ctx = interruptible(ctx)
	outcomes, err := t.Up(ctx, members, team.Options{Resume: !options.afresh, Restart: options.afresh && len(args) > 0})
	if err != nil {
		return err
	}
	t.RemarkOnDropped(all)
	t.RemarkOnSharing(ctx, all)
	return a.showOutcomes(ctx, outcomes)
}

// membersOf returns the agents of the team's file or, without one, those that run has started.
func membersOf(t team.Team) (*team.File, []team.Member, error) {
	file, err := t.Place.ReadFile()
	switch {
	case err != nil:
		return nil, nil, err
	case file == nil:
		return nil, t.StartedByRun(), nil
	}
	return file, file.Members, nil
}

func (a *app) offerStarter(place team.Place) error {
	if !a.json {
		if err := writeStdout([]byte(place.Starter())); err != nil {
			return err
		}
	}
	return refusal.Errorf("there is no team here yet: save what `earshot up` prints as %s in %s, adjust it, and run `earshot up` again", team.FileName, place.Main)
}

func chosenMembers(t team.Team, all []team.Member, args []string) ([]team.Member, error) {
	if len(args) == 0 {
		return all, nil
	}
	names, err := resolveNames(args, func(written string) (string, error) {
		name, err := mesh.ParseAgent(written)
		if i := slices.IndexFunc(all, func(m team.Member) bool { return t.IsCalled(m, name) }); err == nil && i >= 0 {
			return all[i].Name, nil
		}
		return "", refusal.Errorf("%.40q is not in this team: choose from %s", written, strings.Join(team.Names(all), ", "))
	})
	return slices.DeleteFunc(slices.Clone(all), func(m team.Member) bool { return !slices.Contains(names, m.Name) }), err
}

// askForConsent returns nil if the person agrees to the file, or has done so.
func askForConsent(t team.Team, file *team.File) error {
	isGiven, wasGiven := t.Consent(file)
	if isGiven {
		return nil
	}
	heading := " would start these agents."
	if wasGiven {
		heading = " or its .worktreeinclude has changed. It would start these agents."
	}
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || !isTerminal(os.Stdin) {
		return refusal.Errorf("%s needs your consent, which takes a terminal: run `earshot up` in one, or read the file and add --yes", file.Path)
	}
	text := render.Line(file.Path) + heading + "\n" + file.Describe(cmp.Or(width, 80)) +
		"\nThey run as you, with this shell's environment. Your consent covers these words,\nand not the scripts and settings that they lead to.\n"
	// A long file could show only its harmless end.
	if lines := strings.Count(text, "\n"); lines >= cmp.Or(height, 24) {
		text += fmt.Sprintf("These are %d lines, more than the screen shows: scroll up, and read them all.\n", lines)
	}
	fmt.Fprint(os.Stderr, text+"Start them? [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of the input is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return refusal.Errorf("nothing was started")
	}
	return t.RecordConsent(file)
}

// showOutcomes has a failure outweigh an agent that is only stuck.
func (a *app) showOutcomes(ctx context.Context, outcomes []team.Outcome) error {
	var ready, problems []string
	code := exitTimedOut
	for _, o := range outcomes {
		switch {
		case o.Wakeable:
			ready = append(ready, a.printer.Name(o.Name))
		case exitCode(o.Err) == exitTimedOut:
			problems = append(problems, o.Why)
		default:
			problems = append(problems, o.Name+": "+o.Why)
			code = exitFailed
		}
	}
	err := a.show(broughtUp{Agents: outcomes}, func(out *strings.Builder) {
		if len(ready) > 0 {
			fmt.Fprintf(out, "%s can be woken: %s\n", strings.Join(ready, ", "), a.wayToWindows(ctx))
		}
	})
	if err != nil || len(problems) == 0 {
		return err
	}
	return exitError{code: code, message: strings.Join(problems, "\n")}
}

// completeMembers offers only checked names, since the file may have had no consent.
func (a *app) completeMembers(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	dir, err := os.Getwd()
	if err != nil || a.open() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_, members, _ := membersOf(a.teamAt(dir)) // up names the file's mistakes
	return slices.DeleteFunc(team.Names(members), func(name string) bool { return slices.Contains(args, name) }), cobra.ShellCompDirectiveNoFileComp
}
