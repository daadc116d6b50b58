//go:build full && linux

package agents

import (
	"strings"
	"testing"
	"time"
)

func TestStopAndRunAgain(t *testing.T) {
	t.Parallel()
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.Run("setup")
			bob := w.run("bob", cli)
			bob.await("it can be woken", func() bool { return w.agent("bob").Wake == programs[cli].route })
			for _, job := range []string{"second", "third"} {
				began := time.Now()
				if out := w.Try("stop", "--all"); out.Stdout != "stopped bob\n" || out.Stderr != "" || w.agent("bob").Online {
					t.Fatalf("%+v\n%s", out, w.Run("agents"))
				}
				t.Logf("stopped after %v", time.Since(began))
				w.Run("run", "--wait", "bob")
				t.Logf("could be woken after %v", time.Since(began))
				if answer := w.Run("send", "--as", "zoe", "--wait", "100", "bob", "job:zoe:"+job); !strings.Contains(answer, "will_wake") {
					t.Error(answer)
				}
			}
		})
	}
}
