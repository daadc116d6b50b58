//go:build unix && full

package e2e

import (
	"testing"
	"time"
)

func TestPanesBoardCallsForAStallAndForAnAgentThatIsNotUp(t *testing.T) {
	w := newPaneWorld(t)
	lead, worker := w.Agent("lead"), w.Agent("worker")
	lead.Call("send", jobForWorker("page the orders"))
	w.Run("run", "slow", "--", "sh", "-c", "echo Trust this folder?; sleep 600")
	w.pane("lead")
	worker.Close()
	lead.Close()
	view := w.attach()
	view.shows("write to lead")
	view.press("Tab")

	view.shows("▲ not up", "│ Trust this folder?", "x dismiss")
	view.statusLine("1 needs you: slow (not up)")
	view.press("x")
	view.shows("Nobody needs you")

	time.Sleep(20 * time.Second) // so that the rest of the minute is within the usual patience
	view.shows("── Stalled", "lead waits for worker", "▲ stalled", "x dismiss")
	view.statusLine("1 needs you: worker (stalled)")
	view.press("x")
	view.shows("Nobody needs you", "Dismissed", "owes lead")
	wantEqual(t, "the open requests", len(w.JSON("requests").Requests), 1)
	expectTexts(t, w.Run("requests", "--since", "12h"), "! worker has quit or died", "1 open, of which 1 stalled")
}
