package link

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAWindowFollowsTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w window
		use := func(bytesInSecond int) {
			for range 10 {
				w.record(w.size(), time.Duration(w.size())*time.Second/time.Duration(bytesInSecond))
			}
		}
		for _, step := range []struct{ speed, want int }{
			{speed: 1e9, want: maxWindow},
			{speed: 64_000, want: 64_000},
			{speed: 4000, want: minWindow},
			{speed: 1e9, want: maxWindow},
		} {
			use(step.speed)
			if w.size() != step.want {
				t.Errorf("at %d bytes a second the window is %d", step.speed, w.size())
			}
		}
		pass(2 * heartbeat)
		if w.size() != minWindow {
			t.Errorf("after a rest the window is %d", w.size())
		}
	})
}
