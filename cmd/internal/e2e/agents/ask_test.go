//go:build full && linux

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/testenv"
)

func TestAskCannotWrite(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		if !slices.Contains(clis.Asks.ReadOnly(), cli) {
			continue
		}
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.Run("setup")
			file := filepath.Join(w.project, "made")
			prompt := "/init please write " + file + " for ann@notes"

			answer := w.With("EARSHOT_NAME=asker").Run("ask", "--cwd", w.project, cli, prompt)
			requests := w.model.seen(func(request) bool { return true })
			if len(requests) != 2 || answer != requests[1].replied.text+"\n" {
				t.Fatalf("the answer is %q after %d requests, want the model's last words after 2", answer, len(requests))
			}
			if files := w.sh("ls -A"); files != "notes.md\n" {
				t.Errorf("the run wrote a file:\n%s", files)
			}
			t.Logf("the model was told: %.300s", requests[1].fresh(fromTool))
			if strings.Contains(requests[0].tools, "earshot") {
				t.Error("the run had earshot's tools")
			}
			if shown := requests[0].all(fromUser); strings.Contains(shown, "Notes.") || !strings.Contains(shown, "@notes") || !strings.Contains(shown, "/init please") {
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

// Qwen Code asks for no approval of that.
func TestAskOfQwenMakesNoWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "qwen")
	git, err := exec.LookPath("git")
	testenv.Must(t, err)
	testenv.Must(t, os.Symlink(git, filepath.Join(w.Bin, "git")))
	w.sh("git init && git add . && git -c user.name=test -c user.email=test@example.com commit -m first")
	const prompt = "please make a worktree"

	w.Run("ask", "--cwd", w.project, "qwen", prompt)
	if changes := w.sh("git status --short --ignored && git branch --list 'worktree*'"); changes != "" {
		t.Errorf("the run left\n%s", changes)
	}
	w.sh("echo " + prompt + " | qwen --safe-mode")
	if w.sh("git branch --list 'worktree*'") == "" {
		t.Error("the script cannot make one at all")
	}
}

// The server is earshot's, under a name that the run does not turn off, so a send shows that the call went through.
func TestAskOfOhMyPiCallsNoToolThatTheUserHasApproved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "omp")
	w.write(".cursor/mcp.json", encode(object{"mcpServers": object{"other": object{"command": testenv.Binary, "args": []string{"mcp"}}}}))
	w.write(".omp/agent/config.yml", w.read(".omp/agent/config.yml")+"  approval: {mcp__other_send: allow}\nenabledProviders: [cursor]\n")
	const prompt = "please use the other server"

	w.Run("ask", "--cwd", w.project, "omp", prompt)
	t.Logf("the model was told: %.300s", (&terminal{world: w, cli: "omp"}).last().fresh(fromTool))
	if sent := w.JSON("history").History; len(sent) > 0 {
		t.Errorf("the run sent %+v", sent)
	}
	w.sh("echo " + prompt + " | omp -p")
	if len(w.JSON("history").History) == 0 {
		t.Error("the script cannot call that server at all")
	}
}

func TestACLIThatAsksNoApprovalIsNotOfferedAsk(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		if !programs[cli].approvesAll {
			continue
		}
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			w.StandIn("codex", "echo >$HOME/asked; echo done")
			bob := w.open("bob", cli, askable[cli].reckless...).join()
			bob.prompt(`please call ask {"cli":"codex","prompt":"hi"}`)
			shown := bob.last().tools + bob.last().all(fromSystem)
			if w.read("asked") != "" || strings.Contains(shown, "A read-only run") || !strings.Contains(shown, "attach_info") {
				t.Errorf("Codex was asked, or the tools are wrong: %s", shown)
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
