//go:build linux && full

package limits

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestABellProgramThatHangsIsEndedAndTriedAgain(t *testing.T) {
	e := testenv.New(t)
	e.StandIn("ring", `if [ -e hung ]; then cat >rung; else touch hung; sleep 301 & wait; fi`)
	bob := e.Connect(testenv.Peer{}, e.Command("mcp", "--name", "bob", "--bell", "ring"))
	began := time.Now()
	e.Run("send", "--as", "ann", "bob", "first")
	testenv.Eventually(t, "the program hangs", func() bool { return e.Runs("301") })
	testenv.Eventually(t, "it is ended with its child", func() bool { return !e.Runs("301") })
	if took := time.Since(began); took < 10*time.Second {
		t.Errorf("it was ended after only %v", took)
	}

	testenv.Eventually(t, "the roster says why", func() bool { return e.JSON("agents").Agent("bob").WakeNote != "" })
	told := e.JSON("send", "--as", "ann", "bob", "second").Recipients[0]
	if told.Status != mesh.NextCall || !strings.Contains(told.Why, "ended after 10s") {
		t.Errorf("a sender was told %+v", told)
	}

	testenv.Eventually(t, "it is tried again", func() bool {
		bell, _ := os.ReadFile(filepath.Join(e.Home, "rung"))
		return strings.Contains(string(bell), "2 unread messages")
	})
	if mail := bob.Call("messages", nil); len(mail.Messages) != 2 {
		t.Errorf("bob got %s", mail.Text)
	}
}
