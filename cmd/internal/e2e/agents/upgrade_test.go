//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// One home goes through the three stages of an upgrade.
func TestSetupUpgradesWhatTheLastReleaseSetUp(t *testing.T) {
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			u := upgrade{world: w, cli: cli, installed: filepath.Join(w.Root, "earshot")}
			old := u.useTheLastRelease()
			history := w.JSON("history").History

			u.install(testenv.Binary)
			old.answers("running") // its server is still the old one
			u.restart()
			u.worksBeforeSetup()
			u.restart()
			u.worksAfterSetup()

			now := w.JSON("history", "--limit", "100").History
			for _, entry := range history {
				if !slices.ContainsFunc(now, func(e report.Entry) bool { return e.ID == entry.ID && e.Text == entry.Text }) {
					t.Errorf("the history has lost %+v", entry)
				}
			}
			w.expectNoLeak()
		})
	}
}

// An upgrade is a world in which the binary at one path is replaced.
type upgrade struct {
	*world
	cli, installed string
}

func (u upgrade) install(binary string) {
	_ = os.Remove(u.installed)
	testenv.Must(u.T, os.Symlink(binary, u.installed))
}

// restart ends every process, Codex's daemon too, as a reboot does.
func (u upgrade) restart() {
	u.endProcesses()
	testenv.Eventually(u.T, "all have left", func() bool {
		return !slices.ContainsFunc(u.JSON("agents").Agents, func(agent mesh.Agent) bool { return agent.Online })
	})
}

// useTheLastRelease leaves a session running as bob, and unread mail for two names that the later stages take.
func (u upgrade) useTheLastRelease() *terminal {
	u.install(u.Released().Command().Path)
	u.sh(u.installed + " setup")
	bob := u.open("bob", u.cli).join()
	u.expectServersRun(u.installed)
	u.sh(u.installed + " send --as ann bob job:ann:released")
	bob.awaitMail("job:ann:released")
	u.sh(u.installed + " send --as ann cat note:for_cat")
	u.sh(u.installed + " send --as ann " + u.cli + " note:for_" + u.cli)
	return bob
}

// worksBeforeSetup runs the new binary from the old settings: no hooks, no name by itself, and OpenCode's old plugin.
func (u upgrade) worksBeforeSetup() {
	cat := u.open("cat", u.cli)
	cat.prompt("please join as cat") // whose turn may go on to the old mail
	u.expectServersRun(testenv.Binary)
	cat.awaitMail("note:for_cat")
	if agent := u.agent("cat"); agent.Wake != programs[u.cli].route || u.agent(u.cli).Unread != 1 {
		u.T.Fatalf("the roster shows\n%s", u.Run("agents"))
	}
	cat.answers("replaced")
	if shown := cat.prompt(`please call history {"agent":"bob","search":"result"}`); !strings.Contains(shown, "result:released") {
		u.T.Errorf("bob's history is %s", shown)
	}
}

func (u upgrade) worksAfterSetup() {
	if said := u.sh(u.installed + " setup"); strings.Contains(said, "nothing to change") {
		u.T.Errorf("the old settings were gone before setup, which said\n%s", said)
	}
	if said := u.sh(u.installed + " setup"); !strings.Contains(said, "nothing to change") {
		u.T.Errorf("a second setup said\n%s", said)
	}
	session := u.open("", u.cli)
	session.awaitName(u.cli)
	session.awaitMail("note:for_" + u.cli)
	session.await("its hooks report", func() bool { return u.agent(u.cli).Activity == mesh.Idle })
	session.answersAs(u.cli, "set_up")
	online := slices.DeleteFunc(u.JSON("agents").Agents, func(agent mesh.Agent) bool { return !agent.Online })
	if len(online) != 1 {
		u.T.Errorf("more than one server runs: %+v", online)
	}
}

func (t *terminal) answers(token string) { t.answersAs(t.label, token) }

// answersAs checks that a job rings the idle session, and that ann gets its result. No key is pressed.
func (t *terminal) answersAs(name, token string) {
	t.T.Helper()
	before := t.bells()
	t.Run("send", "--as", "ann", name, "job:ann:"+token)
	t.awaitMail("job:ann:" + token)
	if mail := t.JSON("messages", "--as", "ann").Texts(); !slices.Contains(mail, "result:"+token) || t.bells() != before+1 {
		t.T.Fatalf("after %d more bells, ann has %q", t.bells()-before, mail)
	}
}
