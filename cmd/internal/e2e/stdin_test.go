package e2e

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// testdata/script/stdin.txtar has the cases that need no terminal.
func TestAtATerminalEvenAnEmptyPipeGetsTheNotice(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	const session = `export EARSHOT_TMUX=off
		earshot send bob typed
		echo then piped
		true | earshot send bob piped
		echo finished
		exec sleep 600`
	e.Tmux("new-session", "-d", "-x", "200", "sh", "-c", session)
	screen := testenv.EventuallyValue(t, "both sends have ended",
		func() string { return e.Tmux("capture-pane", "-p").Stdout },
		func(screen string) bool { return strings.Contains(screen, "finished") })
	typed, piped, _ := strings.Cut(screen, "then piped")
	if strings.Contains(typed, "--stdin") || strings.Count(piped, "--stdin") != 1 {
		t.Errorf("only the piped send should mention --stdin:\n%s", screen)
	}
}
