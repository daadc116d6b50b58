//go:build unix

package e2e

import (
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestPanesShowAnAskWhileItRunsAndThenItsAnswer(t *testing.T) {
	w := newPaneWorld(t)
	w.StandIn("claude", `until [ -e "$HOME/go" ]; do sleep 0.05; done; echo '{"result":"because"}'`)
	bobOnClaude(t, w.Env)
	ann := w.Agent("ann")
	call := ann.Begin("ask", testenv.Args{"agent": "bob", "prompt": "why?"})
	w.pane("ann").shows("ann → bob ask (fork)", "│ why?")
	putFile(t, w.Home+"/go", "")
	wantEqual(t, "the answer", call.Result().Answer, "because")
	w.pane("ann").shows("bob → ann ask (fork)", "┃ because")

	w.Run("ask", "--as", "cat", "claude", "how?")
	w.pane("cat").shows("cat → claude ask", "claude → cat ask")
	w.terminal(testenv.Binary+" watch", "EARSHOT_DIR="+w.Dir, "EARSHOT_TMUX=off").shows("ann → bob ask (fork)", "claude → cat ask")
}
