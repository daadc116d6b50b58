//go:build full && linux

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/testenv"
)

// command types one of the CLI's own commands, such as /quit.
func (t *terminal) command(line string) {
	t.T.Helper()
	t.press("-l", line)
	t.awaitScreen(line)
	time.Sleep(time.Second) // for its menu of commands
	t.press("Enter")
}

// leave quits the CLI, and waits until its process has ended.
func (t *terminal) leave() {
	t.T.Helper()
	t.command(programs[t.cli].quitCommand())
	t.await("it has ended", func() bool { return t.Tmux("capture-pane", "-p", "-t", t.pane).Code != 0 })
}

func (t *terminal) quit(name string) {
	t.T.Helper()
	t.command(programs[t.cli].quitCommand())
	t.await(name+" is offline", func() bool { return !t.agent(name).Online })
}

// awaitName waits until the session is on the roster, with nothing typed before that unless it is Codex.
func (t *terminal) awaitName(name string) {
	t.T.Helper()
	if t.cli == "codex" {
		t.greet()
	}
	t.await(name+" can be woken", func() bool { return t.agent(name).Online && t.agent(name).Wake == programs[t.cli].route })
	if t.cli == "grok" || t.cli == "cline" { // whose welcome screen would hide the turns
		t.greet()
	}
}

func (t *terminal) greet() {
	t.T.Helper()
	t.awaitReady()
	greeting := "good morning"
	if t.label != "" {
		greeting = "seat-" + t.label + " " + greeting
	}
	t.enter(greeting)
}

func (t *terminal) expectToldName(name string) {
	t.T.Helper()
	if shown := t.last().all(fromSystem) + t.last().all(fromUser); !strings.Contains(shown, "Your earshot name is "+name+":") {
		t.T.Errorf("the model was not told that it is %s", name)
	}
}

func TestANameComesByItselfAndLasts(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setup()
			today := w.open("", cli)
			today.awaitName(cli)
			w.Run("send", "--as", "ann", cli, "job:ann:first")
			today.awaitMail("job:ann:first")
			today.expectToldName(cli)
			if result := today.prompt("please join as auth"); !strings.Contains(result, `"you":"auth"`) {
				t.Fatalf("the rename gave %s", result)
			}
			if cli == "gemini" {
				keepsItsNameThroughAReload(today)
			}
			if programs[cli].clear != "" {
				keepsItsNameThroughClear(today)
			}
			today.quit("auth")

			asked := len(today.requests())
			if status := w.JSON("send", "--as", "ann", "auth", "note:overnight").Recipients[0].Status; status != "offline" {
				t.Errorf("mail to a session that has quit is %s", status)
			}
			time.Sleep(settle)
			if len(today.requests()) > asked {
				t.Error("a session that has quit ran a turn")
			}
			errandsTakeNothing(w, cli)

			tomorrow := w.open("", cli)
			tomorrow.awaitName("auth")
			tomorrow.awaitMail("note:overnight")
			tomorrow.expectToldName("auth")
			w.expectNoLeak()
		})
	}
}

func keepsItsNameThroughAReload(auth *terminal) {
	auth.command("/mcp reload")
	auth.awaitScreen("Ready \\(")
	auth.Run("send", "auth", "note:reloaded")
	auth.awaitMail("note:reloaded")
	auth.enter("please work")
	auth.await("its hooks reach the new server", func() bool { return auth.agent("auth").Activity == "working" })
	auth.model.release <- struct{}{}
	auth.awaitScreen("✦ worked")
}

func keepsItsNameThroughClear(auth *terminal) {
	auth.command(programs[auth.cli].clear)
	auth.await("the screen is cleared", func() bool { return !strings.Contains(auth.screen(), "finished-") })
	auth.label = "cleared"
	auth.prompt("hello")
	auth.expectToldName("auth")
	auth.Run("send", "auth", "note:cleared")
	auth.awaitMail("note:cleared")
}

func errandsTakeNothing(w *world, cli string) {
	namings := filepath.Join(w.Dir, "logs", "_names.jsonl")
	before, err := os.ReadFile(namings)
	testenv.Must(w.T, err)
	if list := programs[cli].listServers; list != nil {
		w.sh(cli + " " + strings.Join(list, " "))
	}
	w.sh("echo seat-once please call agents | " + cli + " " + strings.Join(programs[cli].unguarded, " "))
	once := &terminal{world: w, label: "once"}
	if result := once.last().fresh(fromTool); !strings.Contains(result, `"you":""`) {
		w.T.Errorf("a one-shot run was told %s", result)
	}
	if slices.Contains(clis.Asks.Askable(), cli) {
		w.Run("ask", "--cwd", w.project, cli, "seat-asked hello")
	}
	after, _ := os.ReadFile(namings)
	if auth := w.agent("auth"); auth.Unread != 1 || string(after) != string(before) {
		w.T.Errorf("an errand took a name or mail: %+v\n%s", auth, after)
	}
}

// in returns the world with another folder, which the CLIs trust, for its project.
func (w *world) in(folder string) *world {
	other := *w
	other.project = filepath.Join(w.Home, folder)
	quoted := strconv.Quote(other.project)
	for file, edit := range map[string]struct{ anchor, trust string }{
		".claude.json":                {anchor: `"projects": {`, trust: `"projects": {` + quoted + `: {"hasTrustDialogAccepted": true}, `},
		".codex/config.toml":          {anchor: "[projects.", trust: "[projects." + quoted + "]\ntrust_level = \"trusted\"\n\n[projects."},
		".gemini/trustedFolders.json": {anchor: "{", trust: "{" + quoted + `: "TRUST_FOLDER", `},
	} {
		if content := w.read(file); content != "" && !strings.Contains(content, quoted) {
			w.replace(file, edit.anchor, edit.trust)
		}
	}
	return &other
}

func TestWorktreesAndProjectsKeepTheirOwnNames(t *testing.T) {
	t.Parallel()
	for _, cli := range four {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			worktreesAndProjectsKeepTheirOwnNames(t, cli)
		})
	}
}

func worktreesAndProjectsKeepTheirOwnNames(t *testing.T, cli string) {
	w := newWorld(t, cli)
	w.setup()
	w.write("shop/.git/HEAD", "ref: refs/heads/main\n")
	w.write("blog/.git/HEAD", "ref: refs/heads/main\n")
	w.write("shop/.git/worktrees/pay/HEAD", "ref: refs/heads/pay\n")
	w.write("shop/.git/worktrees/pay/commondir", "../..\n")
	w.write("pay/.git", "gitdir: "+filepath.Join(w.Home, "shop/.git/worktrees/pay")+"\n")
	shop := w.in("shop")
	blog := w.in("blog")
	pay := w.in("pay")

	first := shop.open("first", cli)
	first.prompt("please join as reviewer")
	second := blog.open("second", cli)
	second.prompt("please join as reviewer")
	billing := pay.open("billing", cli).join()
	first.quit("reviewer")
	second.quit("reviewer.blog")
	billing.quit("billing")

	second = blog.open("blog", cli)
	second.awaitName("reviewer.blog")
	billing = pay.open("pay", cli)
	billing.awaitName("billing")
	first = shop.open("shop", cli)
	first.awaitName("reviewer")
	first.prompt("hello")
	second.prompt("hello")
	billing.prompt(`please call send {"to":"reviewer","text":"note:orders"}`)
	blog.sh(testenv.Binary + " send --as editor reviewer note:essay")
	first.awaitMail("note:orders")
	second.awaitMail("note:essay")
	if strings.Contains(first.last().all(fromTool), "note:essay") || strings.Contains(second.last().all(fromTool), "note:orders") {
		t.Error("a reviewer got the other project's mail")
	}
}

func TestHooksAreHarmlessWithoutTheBinary(t *testing.T) {
	t.Parallel()
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			link := filepath.Join(w.Root, "earshot")
			testenv.Must(t, os.Symlink(testenv.Binary, link))
			w.sh(link + " setup")
			testenv.Must(t, os.Remove(link))
			alone := w.open("alone", cli)
			alone.awaitReady()
			alone.enter("seat-alone please take six steps")
			w.model.release <- struct{}{}
			alone.awaitIdle()
			if !strings.Contains(alone.last().all(fromTool), "step-6-") {
				t.Errorf("its tools did not run:\n%s", alone.screen())
			}
		})
	}
}
