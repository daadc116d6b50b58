//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestPanesOfTheDemoArePrintedWithoutATerminal(t *testing.T) {
	w := newPaneWorld(t)
	if out, err := exec.Command("go", "build", "-o", w.Bin, "earshot/cmd/internal/demo").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	mktemp, err := exec.LookPath("mktemp")
	testenv.Must(t, err)
	testenv.Must(t, os.Symlink(mktemp, filepath.Join(w.Bin, "mktemp")))
	testenv.Must(t, os.Symlink(testenv.Binary, filepath.Join(w.Bin, "earshot")))
	script, err := filepath.Abs("../../../scripts/demo.sh")
	testenv.Must(t, err)

	out := w.Finish(w.With("DEMO_BIN=" + w.Bin).Program(script))
	for text, times := range map[string]int{"scripted MCP clients": 1, "\n──── ": 9, "2 working  ◆ 3 owed": 1, "┃ k6 run": 1, "Allowed tester's Bash once.": 1, "All green": 2, "API_UPDATED": 1, "[earshot] docs → planner": 1, "Large order lists": 3} {
		if out.Code != 0 || strings.Count(out.Stdout, text) != times {
			t.Fatalf("want %q %d times, got exit %d:\n%s%s", text, times, out.Code, out.Stdout, out.Stderr)
		}
	}
	if _, err := os.Stat(w.Dir); err == nil || len(w.panes("x")) > 0 {
		t.Error("the demo used its caller's folder or tmux server")
	}
}
