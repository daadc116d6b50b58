//go:build full && linux

package agents

import (
	"strings"
	"testing"
)

// run starts a CLI through `earshot run`.
func (w *world) run(name, cli string) *terminal {
	w.T.Helper()
	command := w.Command("run", name, "--", cli)
	command.Dir = w.project
	if outcome := w.Finish(command); outcome.Code != 0 {
		w.T.Fatalf("%+v", outcome)
	}
	pane := strings.TrimSpace(w.Tmux("list-panes", "-a", "-f", "#{==:#{window_name},"+name+"}", "-F", "#{pane_id}").Stdout)
	w.Tmux("resize-window", "-t", pane, "-x", "120", "-y", "50")
	t := &terminal{world: w, cli: cli, label: name, pane: pane}
	t.reviewHooks()
	return t
}

func TestRunNamesEachCLI(t *testing.T) {
	t.Parallel()
	w := newWorld(t, four...)
	w.Run("setup")
	team := []*terminal{w.run("ann", "claude"), w.run("bob", "codex"), w.run("cat", "codex"), w.run("dan", "gemini"), w.run("eve", "opencode")}
	for _, member := range team {
		member.await("it can be woken", func() bool { return w.agent(member.label).Wake == programs[member.cli].route })
	}
	if asked := w.model.seen(func(request) bool { return true }); len(asked) > 0 {
		t.Fatalf("a model was asked before any mail came: %s", asked[0].all(fromUser))
	}
	for _, member := range team {
		w.Run("send", "--as", "zoe", member.label, "job:zoe:"+member.label)
	}
	for _, member := range team {
		member.await("it answers under its name", func() bool {
			for _, answer := range w.JSON("messages", "--as", "zoe", "--peek").Messages {
				if answer.From == member.label && answer.Text == "result:"+member.label {
					return true
				}
			}
			return false
		})
		member.awaitScreen("finished-")
	}
	if roster := w.JSON("agents").Agents; len(roster) != len(team)+1 {
		t.Errorf("the roster has strangers: %+v", roster)
	}
}
