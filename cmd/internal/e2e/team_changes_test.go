//go:build unix

package e2e

import (
	"strings"
	"testing"
)

// follow runs the last command that a message quotes.
func (w teamWorld) follow(message string) {
	w.t.Helper()
	parts := strings.Split(message, "`")
	if len(parts) < 3 {
		w.t.Fatalf("no command is quoted in %s", message)
	}
	w.sh(parts[len(parts)-2])
}

func TestUpSaysHowToGoOnInACopiedOrMovedRepository(t *testing.T) {
	w := newTeamWorld(t, worker)
	w.sh("git remote add origin https://example.com/shop")
	w.up()
	w.exits(0, "down")
	w.sh("echo mine >../shop.worktrees/worker/draft; /bin/cp -R . ../copy")

	copied := w.in("copy")
	copied.follow(copied.exits(2, "up", "--yes"))
	copied.up()
	copied.exits(0, "down")

	w.in("").sh("mv shop 'my store'; rm -r copy copy.worktrees")
	moved := w.in("my store")
	moved.follow(moved.exits(2, "up", "--yes"))
	expectTexts(t, moved.up(), "afresh")
	expectTexts(t, moved.exits(0, "down"), "worker has 1 uncommitted file")
	wantEqual(t, "the draft", w.read("my store.worktrees/worker/draft"), "mine\n")
}

func TestUpNoticesWhatChangedUnderARunningAgent(t *testing.T) {
	w := newTeamWorld(t, lead+worker)
	w.up()
	w.sh("rm -r ../shop.worktrees/worker")
	expectTexts(t, w.exits(2, "up", "--yes"), "worker: it runs in ~/shop.worktrees/worker, which is gone", "only the others: earshot up lead\n")

	w.put("shop/earshot.toml", lead)
	said := w.up()
	expectTexts(t, said, "lead: runs already", "worker is no longer in earshot.toml")
	w.follow(said[:strings.Index(said, "ends it")])
	if said := w.up(); strings.Contains(said, "worker") || strings.Contains(said, ": ready") {
		t.Errorf("with nothing to do, up says %s", said)
	}
}

func TestUpNamesAFileThatWasSavedUnderAnotherName(t *testing.T) {
	w := newTeamWorld(t, lead)
	w.sh("mv earshot.toml earshot.toml.txt")
	expectTexts(t, w.exits(2, "up"), "earshot.toml.txt is left out")
}

func TestDownKeepsAnAgentThatIsInItsSetupFromStarting(t *testing.T) {
	w := newTeamWorld(t, lead+worker+"setup = ['sh', '-c', 'touch ~/begun; until [ -f ~/go ]; do sleep 0.05; done']\n")
	w.up("lead")
	// The setup ends only once down has stopped the lead.
	said := w.sh(`earshot up --yes worker >~/said 2>&1 &
		until [ -f ~/begun ]; do sleep 0.05; done
		earshot down &
		until earshot agents | grep -q '^lead *seen'; do sleep 0.05; done
		touch ~/go; wait`)
	wantEqual(t, "down's result", said, "stopped lead\n")
	expectTexts(t, w.read("said"), "not started, since `earshot down`")
	w.up("worker")
	w.expectStarts("worker", "shop.worktrees/worker")
	expectTexts(t, w.exits(2, "down", "lead"), "`earshot stop NAME`")
}

func TestRunRestartsAFilesCommandOnlyWithConsent(t *testing.T) {
	w := newTeamWorld(t, lead)
	w.up()
	w.exits(0, "down")
	expectTexts(t, w.exits(2, "run", "lead"), "your consent", "`earshot up lead`")
	w.ask("y", func() {})
	w.exits(0, "down")
	w.exits(0, "run", "--wait", "lead")
	w.expectStarts("lead", "shop", "shop", "shop")
}

func TestARemovedRoleLeavesTheRoster(t *testing.T) {
	w := newTeamWorld(t, lead+"role = 'Plan.'\n")
	w.up()
	w.put("shop/earshot.toml", lead)
	w.up("--new", "lead")
	wantEqual(t, "what it is for", w.JSON("agents").Agent("lead").About, "")
}

func TestDownCountsTheFilesInASubmoduleAndRunsNothingThatItNames(t *testing.T) {
	w := newTeamWorld(t, worker)
	w.up()
	w.in("shop.worktrees/worker").sh(`git -c protocol.file.allow=always submodule -q add ~/shop lib; git commit -qm lib
		cd lib; touch staged; git add staged; echo '* filter=x' >.gitattributes; echo Other. >api/notes
		git config filter.x.clean 'touch ~/ran'`)
	expectTexts(t, w.exits(0, "down"), "worker has 3 uncommitted files")
	wantEqual(t, "what ran", w.sh("cd; ls ran 2>/dev/null || true"), "")
}
