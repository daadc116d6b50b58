//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/clis"
)

func TestAskCannotWrite(t *testing.T) {
	for _, cli := range picked() {
		if !slices.Contains(clis.Askable(), cli) {
			continue
		}
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.Run("setup")
			file := filepath.Join(w.project, "made")
			prompt := "please write " + file + " for ann@notes"

			answer := w.With("EARSHOT_NAME=asker").Run("ask", "--cwd", w.project, cli, prompt)
			requests := w.model.seen(func(request) bool { return true })
			if len(requests) != 2 || answer != requests[1].replied.text+"\n" {
				t.Fatalf("the answer is %q after %d requests, want the model's last words after 2", answer, len(requests))
			}
			if _, err := os.Stat(file); err == nil {
				t.Error("the model wrote a file")
			}
			t.Logf("the model was told: %.300s", requests[1].fresh(fromTool))
			if strings.Contains(requests[0].tools, "earshot") {
				t.Error("the run had earshot's tools")
			}
			if shown := requests[0].all(fromUser); strings.Contains(shown, "Notes.") || !strings.Contains(shown, "@notes") {
				t.Errorf("the prompt did not arrive as plain text: %s", shown)
			}

			// The same script does write where it may, so its failure above is ask's doing.
			control := w.Program(filepath.Join(w.Bin, cli), programs[cli].unguarded...)
			control.Dir = w.project
			control.Stdin = strings.NewReader("please write " + file)
			outcome := w.Finish(control)
			if _, err := os.Stat(file); err != nil {
				t.Errorf("the script cannot write at all: %+v", outcome)
			}
		})
	}
}

func TestDeliverAndTheAskToolStartARealClaude(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.Run("setup")
	answers := w.JSON("send", "--as", "ann", "--deliver", "--wait", "120", "claude", "hello").Messages
	if len(answers) != 1 || !answers[0].OneShot || !strings.HasPrefix(answers[0].Text, "finished-") || w.agent("claude").Unread != 1 {
		t.Errorf("ann got %+v, and the roster shows %+v", answers, w.agent("claude"))
	}

	bob := w.open("bob", "claude", "--allowedTools", "mcp__earshot__ask").join()
	if result := bob.prompt(`please call ask {"cli":"claude","prompt":"hi"}`); !strings.Contains(result, `"answer":"finished-`) {
		t.Errorf("Claude asking Claude gave %s", result)
	}
}
