//go:build full && linux

package agents

import (
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
)

func TestAWithdrawalReachesAWorkingAgentAndWakesNoIdleOne(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		if !slices.Contains(four, cli) {
			continue
		}
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli)
			bob.prompt("hello")
			first := w.JSON("send", "--as", "ann", "--expect-reply", cli, "note:first").ID
			second := w.JSON("send", "--as", "ann", "--expect-reply", cli, "note:second").ID
			bob.awaitMail("note:second")
			bob.awaitActivity(mesh.Idle)

			bob.enter("please take six steps")
			bob.await("the second step is under way", func() bool { return bob.last().replied.held })
			w.Run("ack", "--as", "ann", first)
			time.Sleep(time.Second) // as a real step would take
			bob.model.release <- struct{}{}
			const notice = "This request is withdrawn"
			bob.awaitMail(notice)
			requests := bob.requests()
			told := slices.IndexFunc(requests, func(r request) bool { return strings.Contains(r.all(fromTool), notice) })
			t.Logf("it was told after step %d", stepsIn(requests[told]))
			if steps := stepsIn(requests[told]); steps > 3 {
				t.Errorf("it was told only after step %d", steps)
			}

			bob.awaitActivity(mesh.Idle)
			asked := len(bob.requests())
			w.Run("ack", "--as", "ann", second)
			time.Sleep(settle)
			if len(bob.requests()) > asked {
				t.Errorf("a withdrawal started a turn:\n%s", bob.screen())
			}
		})
	}
}
