//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"earshot/cmd/internal/testenv"
)

// playsClaude notes each start in NAME.starts, and what its server says in NAME.out. A line that is typed goes to that server.
const playsClaude = `echo "$(pwd -P) $*" | tr '\n' ' ' >>"$HOME/$EARSHOT_NAME.starts"; echo >>"$HOME/$EARSHOT_NAME.starts"
session=$(cat "$HOME/session" 2>/dev/null)
while [ $# -gt 0 ]; do [ "$1" = --resume ] && session=$2 && [ -f "$HOME/refusal" ] && cat "$HOME/refusal" && exit 1; shift; done
export CLAUDE_CODE_SESSION_ID=$session CLAUDE_CODE_MESSAGING_SOCKET=/nowhere/$$.sock
{ echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"'${CLIENT:-claude-code}'"}}}'; cat; } |
	earshot mcp --bell true >"$HOME/$EARSHOT_NAME.out"`

const (
	lead   = "[agents.lead]\ncommand = ['claude']\n"
	worker = "[agents.worker]\ncommand = ['claude']\nworktree = true\n"
)

// A teamWorld runs its commands in dir, at first the repository ~/shop, which has one commit.
type teamWorld struct {
	paneWorld
	t   *testing.T
	dir string
}

func newTeamWorld(t *testing.T, file string) teamWorld {
	w := teamWorld{paneWorld: newPaneWorld(t), t: t}
	w.StandIn("claude", playsClaude)
	w.put(".gitconfig", "[user]\nname = ann\nemail = ann@example.com\n[init]\ndefaultBranch = main\n")
	return w.repository("shop", file)
}

func (w teamWorld) repository(name, file string) teamWorld {
	w.put(name+"/earshot.toml", file)
	w.put(name+"/api/notes", "Notes.\n")
	w = w.in(name)
	w.sh("git init -q && git add . && git commit -qm first")
	return w
}

func (w teamWorld) in(dir string) teamWorld {
	w.dir = w.path(dir)
	return w
}

func (w teamWorld) path(name string) string  { return filepath.Join(w.Home, name) }
func (w teamWorld) put(name, content string) { putFile(w.t, w.path(name), content) }
func (w teamWorld) read(name string) string  { return contentOf(w.path(name)) }

func (w teamWorld) sh(script string) string {
	w.t.Helper()
	cmd := w.Program("/bin/sh", "-ec", script)
	cmd.Dir = w.dir
	out := w.Finish(cmd)
	if out.Code != 0 {
		w.t.Fatalf("%s: %+v", script, out)
	}
	return out.Stdout
}

// exits runs earshot, and returns all that it printed.
func (w teamWorld) exits(code int, args ...string) string {
	w.t.Helper()
	cmd := w.Command(args...)
	cmd.Dir = w.dir
	out := w.Finish(cmd)
	if out.Code != code {
		w.t.Errorf("%q should exit %d: %+v", args, code, out)
	}
	return out.Stderr + out.Stdout
}

func (w teamWorld) up(args ...string) string {
	w.t.Helper()
	return w.exits(0, append([]string{"up", "--yes"}, args...)...)
}

// expectStarts takes the folder, from the home, and the arguments of each of an agent's starts.
func (w teamWorld) expectStarts(name string, want ...string) {
	w.t.Helper()
	var starts []string
	for line := range strings.Lines(w.read(name + ".starts")) {
		starts = append(starts, strings.TrimSpace(line[strings.Index(line, "/home/")+len("/home/"):]))
	}
	wantEqual(w.t, "the starts of "+name, starts, want)
}

// prompt has an agent's hook report one, and returns all that its server has said.
func (w teamWorld) prompt(name string) string {
	before := strings.Count(w.read(name+".out"), "\n")
	call := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"hook","arguments":{"event":"UserPromptSubmit"}}}`, before)
	tmuxView{Env: w.Env, id: "=earshot:" + name}.press(call, "Enter")
	said := func() string { return w.read(name + ".out") }
	return testenv.EventuallyValue(w.t, "the hook is answered", said, func(out string) bool { return strings.Count(out, "\n") > before })
}

// ask runs up in a terminal, answers its question, and returns the screen once it has exited.
func (w teamWorld) ask(answer string, meanwhile func()) string {
	command := slices.Concat([]string{"env"}, w.Environ(), []string{"sh", "-c", `earshot up; echo "exit $?."; cat`})
	pane := w.Tmux(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "150", "-y", "60", "-c", w.dir}, command...)...).Stdout
	terminal := tmuxView{Env: w.Env, id: strings.TrimSpace(pane)}
	terminal.shows("Start them? [y/N]")
	meanwhile()
	terminal.press(answer, "Enter")
	terminal.shows("exit ")
	return terminal.text("-J")
}

func TestNothingOfACloneRunsBeforeConsent(t *testing.T) {
	const file = worker + `role = "Build.\u001b[2K\u202e\U000E0041\n\n\n\nStart them?"` + "\nsetup = ['sh', '-c', 'touch ~/ran']\n"
	w := newTeamWorld(t, file)
	w.put("shop/.worktreeinclude", ".env\n")
	w.StandIn("git", `touch ~/ran`)

	expectTexts(t, w.exits(2, "up"), "needs your consent", "--yes")
	wantEqual(t, "the completion", w.sh("earshot __complete up ''"), "worker\n:4\n")
	wantEqual(t, "down's result", w.exits(0, "down"), "nothing to stop\n")
	expectTexts(t, w.ask("n", func() {}), "exit 2.", `Build.\x1b[2K\u202e\u{e0041}`+"\n           │ \n           │ Start them?",
		"sh -c 'touch ~/ran'", "~/shop.worktrees/worker", "│ .env", "not the scripts")
	wantEqual(t, "what is in the home", w.sh("ls ~"), "shop\n")

	testenv.Must(t, os.Remove(filepath.Join(w.Bin, "git")))
	expectTexts(t, w.ask("Yes", func() { w.put("shop/earshot.toml", strings.ReplaceAll(file, "~/ran", "~/swapped")) }), "exit 0.")
	wantEqual(t, "what ran", w.sh("cd; ls ran swapped 2>/dev/null || true"), "ran\n")
	w.exits(2, "up")
	w.up()
	w.exits(2, "up") // since --yes records nothing
	w.put("shop/earshot.toml", file)
	w.in("shop.worktrees/worker").exits(0, "up")
	w.put("shop/.worktreeinclude", "*\n")
	w.exits(2, "up")
	w.repository("blog", file).exits(2, "up")

	testenv.Must(t, os.Remove(w.path("shop/earshot.toml")))
	expectTexts(t, w.exits(2, "up"), "no team here yet", "[agents.claude-worker]")
}

func TestUpBringsBackConversationsAndRoles(t *testing.T) {
	const role = "--append-system-prompt The user has given you this role, for the whole session: Plan."
	w := newTeamWorld(t, "[agents.lead]\ncommand = ['claude', '--model', 'opus', 'Begin.']\nrole = 'Plan.'\ngroups = ['heads']\n")
	fresh := "shop " + role + " --model opus Begin."
	resumed := "shop " + role + " --resume one --model opus"
	w.put("session", "one")
	w.up()
	agent := w.JSON("agents").Agent("lead")
	wantEqual(t, "the roster's entry", []any{agent.About, slices.Contains(agent.Groups, "heads")}, []any{"Plan.", true})
	if said := w.prompt("lead"); strings.Contains(said, "Plan.") {
		t.Errorf("the role is told twice: %s", said)
	}
	w.put("session", "two")
	expectTexts(t, w.up("--new"), "runs already")
	w.up("--new", "Lead")
	w.expectStarts("lead", fresh, fresh)

	w.Tmux("kill-server")
	expectTexts(t, w.up("--json"), `"start":"resumed"`) // and not two, which has had no prompt
	w.exits(0, "down")
	w.put("refusal", "Invalid API key")
	expectTexts(t, w.exits(1, "up", "--yes"), "ended before it could be woken", "up --new lead")
	w.put("refusal", "No conversation found with session ID")
	expectTexts(t, w.up(), "its conversation one is gone")
	w.expectStarts("lead", fresh, fresh, resumed, resumed, resumed, fresh)
}

func TestUpWithoutAFileBringsBackWhatRunStarted(t *testing.T) {
	w := newTeamWorld(t, "")
	w.StandIn("other", "CLIENT=other\n"+playsClaude)
	w.put("session", "one")
	w.in("shop/api").exits(0, "run", "--wait", "--worktree", "--role", "Old.", "ann", "--", "claude")
	w.exits(0, "run", "--wait", "--role", "Test.", "bob", "--", "other")
	expectTexts(t, w.read("bob.out"), `session:\nTest.`)
	w.prompt("ann")
	w.exits(0, "stop", "ann")
	w.exits(0, "run", "ann", "--resume", "--role", "New.")
	expectTexts(t, w.prompt("ann"), "New.")
	wantEqual(t, "down's result", w.exits(0, "down"), "stopped ann\nstopped bob\n")

	// The role is the launch's, and not the name's.
	byHand := w.Start(testenv.Peer{}, w.With("EARSHOT_NAME=bob").Command("mcp"))
	if said := string(byHand.Request("initialize", testenv.Args{"protocolVersion": testenv.Initialize}).Await().Result); !strings.Contains(said, "name is bob") || strings.Contains(said, "Test.") {
		t.Errorf("a session that only took the name was told %s", said)
	}
	byHand.Close()
	expectTexts(t, w.up(), "ann: resuming its conversation", "bob: starting other afresh")
	expectTexts(t, w.read("ann.starts"), "/shop.worktrees/ann --append-system-prompt The user has given you this role, for the whole session: New. --resume one")
}

func TestAWorktreeIsMadeOnceAndItsWorkIsKept(t *testing.T) {
	w := newTeamWorld(t, worker+"folder = 'api'\nsetup = ['sh', '-c', 'echo >>~/setups; cat .env ~/ready']\n")
	w.put("shop/.worktreeinclude", "\ufeff.env\r\nkeys/\r\nplain\r\n")
	w.sh(`printf '.env\nkeys\nbuilt\n' >.git/info/exclude; mkdir keys; echo secret >.env; chmod 600 .env; touch 'keys/a [b]' built plain`)
	there := w.in("shop.worktrees/worker")

	expectTexts(t, w.exits(1, "up", "--yes"), "setup failed", "ready: No such file")
	w.expectStarts("worker")
	wantEqual(t, "its ignored files", there.sh("git ls-files -o; ls -l .env | cut -c1-10"), ".env\nkeys/a [b]\n-rw-------\n")
	there.sh("echo edited >.env; touch ~/ready")
	w.in("shop/api").up()
	there.sh("git commit -qm work --allow-empty; echo more >>api/notes; touch new")
	expectTexts(t, w.exits(0, "down"), "stopped worker", "/worker has 2 uncommitted files", "earshot/worker has 1 unmerged commit: git merge earshot/worker")
	there.up()
	wantEqual(t, "what is left", there.sh("cat .env api/notes new ~/setups"), "edited\nNotes.\nmore\n\n\n")

	w.exits(0, "down")
	testenv.Must(t, os.RemoveAll(there.dir))
	w.up()
	wantEqual(t, "what it has again", there.sh("git log -1 --format=%s%d; cat .env ~/setups"), "work (HEAD -> earshot/worker)\nsecret\n\n\n\n")
	w.expectStarts("worker", slices.Repeat([]string{"shop.worktrees/worker/api"}, 3)...)
	w.sh("git merge -q earshot/worker")
	wantEqual(t, "down's result", w.exits(0, "down"), "stopped worker\n")
}

func TestUpMakesNothingIfAnAgentCannotStart(t *testing.T) {
	t.Parallel()
	for mention, script := range map[string]string{
		"is checked out in ~/mine":         "git worktree add -q -b earshot/worker ../mine",
		"has none yet":                     "rm -rf .git; git init -q",
		"needs a git repository":           "rm -rf .git",
		"is in the way":                    "mkdir -p ../shop.worktrees/worker; touch ../shop.worktrees/worker/mine",
		"is locked, and is not there":      "git worktree add -q --lock ../shop.worktrees/worker; rm -r ../shop.worktrees",
		"beside the branch earshot":        "git branch earshot",
		`cannot start "codex"`:             `printf '[agents.x]\ncommand = ["codex"]' >>earshot.toml`,
		"there is no folder ~/shop/web":    `printf '[agents.x]\ncommand = ["sh"]\nfolder = "web"' >>earshot.toml`,
		"/shop/earshot.toml: \"rolle\" is": "echo 'rolle = 1' >>earshot.toml",
		"is no plain file":                 "ln -s /dev/zero .worktreeinclude",
	} {
		t.Run(mention, func(t *testing.T) {
			w := newTeamWorld(t, lead+worker)
			w.sh(script)
			const look = "ls ~ ~/shop.worktrees/* .git/worktrees 2>&1 || true; git branch 2>&1 || true"
			before := w.sh(look)
			expectTexts(t, w.exits(2, "up", "--yes"), mention)
			wantEqual(t, "what there is", w.sh(look)+w.Tmux("list-panes", "-a").Stdout, before)
		})
	}
}

func TestTwoUpsAtOnceInABareLayoutStartEachAgentOnce(t *testing.T) {
	w := newTeamWorld(t, lead+worker+"setup = ['sh', '-c', 'echo >>~/setups']\n[agents.second]\ncommand = 'claude'\n")
	w.sh(`git clone -q --bare . ../app/.bare; cd ../app; echo 'gitdir: ./.bare' >.git; git worktree add -q main
		git worktree add -q -b earshot/worker old; git -C old commit -qm earlier --allow-empty; git worktree remove old; git worktree add -q feature`)
	var printed [2]string
	var both sync.WaitGroup
	for i, dir := range []string{"app", "app/feature/api"} {
		both.Go(func() { printed[i] = w.in(dir).up() })
	}
	both.Wait()
	w.expectStarts("lead", "app/main")
	w.expectStarts("worker", "app.worktrees/worker")
	wantEqual(t, "the branch that existed", w.in("app.worktrees/worker").sh("git log -1 --format=%s; cat ~/setups"), "earlier\n\n")
	wantEqual(t, "the remarks on sharing", strings.Count(printed[0]+printed[1], "lead, second share ~/app/main"), 1)
}

func TestTwoProjectsKeepTheirTeamsApart(t *testing.T) {
	shop := newTeamWorld(t, worker)
	blog := shop.repository("blog", worker)
	shop.sh("git remote add origin https://example.com/shop; git clone -q . ../copy; git -C ../copy remote set-url origin https://example.com/shop")
	shop.up()
	blog.up()
	expectTexts(t, blog.up("worker.blog"), "worker.blog: runs already")
	expectTexts(t, shop.in("copy").exits(2, "up", "--yes"), "/shop.worktrees/worker has the name worker")
	expectTexts(t, shop.in("copy").exits(0, "down"), "worker was not started as part of this checkout's team, and goes on", "nothing to stop\n")
	shop.exits(0, "run", "guest", "--", "cat")
	expectTexts(t, shop.exits(0, "down"), "guest is not in earshot.toml", "stopped worker\n")
	wantEqual(t, "the blog's result", blog.exits(0, "down"), "stopped worker.blog\n")
	shop.expectStarts("worker.blog", "blog.worktrees/worker")
}

func TestATeamOutlastsTheLoanOfItsNames(t *testing.T) {
	shop := newTeamWorld(t, "")
	shop.sh("mkdir ~/notes")
	notes := shop.in("notes")
	start := func(w teamWorld, name, session string, args ...string) {
		w.put("session", session)
		w.exits(0, args...)
		w.prompt(name)
		w.exits(0, "down")
	}
	start(notes, "lead", "one", "run", "--wait", "lead", "--", "claude", "--verbose")
	start(shop, "lead", "theirs", "run", "--wait", "lead", "--", "claude")
	// With the shop's mail waiting for the name, the notes' agent gets a number.
	shop.exits(0, "send", "--as", "zoe", "lead", "a job", "--expect-reply")
	start(notes, "lead-2", "one", "up")
	shop.expectStarts("lead-2", "notes --resume one --verbose")

	notes.exits(0, "forget", "lead-2")
	expectTexts(t, notes.exits(2, "up"), "no team here yet")
}

func TestDownStopsATeamThatHasMadeItsRepository(t *testing.T) {
	w := newTeamWorld(t, "").in("new")
	w.put("new/earshot.toml", lead)
	w.up()
	w.sh("git init -q")
	wantEqual(t, "down's result", w.exits(0, "down"), "stopped lead\n")
}

func TestAnInterruptedUpLeavesNothingThatDownDoesNotStop(t *testing.T) {
	w := newTeamWorld(t, worker+"setup = ['sh', '-c', 'test -f ~/once || { touch ~/once; kill $PPID; exec sleep 60; }']\n")
	expectTexts(t, w.exits(1, "up", "--yes"), "not started, since `earshot up` was interrupted")

	tmux, err := exec.LookPath("tmux")
	testenv.Must(t, err)
	w.StandIn("tmux", `'`+tmux+`' "$@" || exit
		case "$*" in *new-window*launch-*) until [ -f ~/worker.starts ]; do sleep 0.02; done; kill $PPID; sleep 0.2; esac`)
	w.sh("earshot up --yes || true") // whose exit depends on how soon the agent joins
	wantEqual(t, "down's result", w.exits(0, "down"), "stopped worker\n")
}

func TestASetupEndsWithAKilledUpAndWhatAFinishedOneLeftStays(t *testing.T) {
	w := newTeamWorld(t, worker+"setup = ['sh', '-c', '"+untilGuarded+"sleep 600 >&- 2>&- & echo $! >~/child; test -f ~/once || wait']\n")
	w.sh(`earshot up --yes >~/said 2>&1 &
		until [ -s ~/child ]; do sleep 0.02; done
		kill -9 $!`)
	testenv.Eventually(t, "the setup has ended", func() bool { return !isRunning(w.Env, w.read("child")) })

	w.put("once", "")
	w.up()
	wantEqual(t, "whether its child runs", isRunning(w.Env, w.read("child")), true)
	w.sh("kill $(cat ~/child)")
}

func TestADeletedWorktreeComesBackWithAllThatGitHasOfIt(t *testing.T) {
	w := newTeamWorld(t, worker)
	there := w.in("shop.worktrees/worker")
	w.put("shop/.worktreeinclude", ".env\n")
	w.sh("echo '.env*' >.git/info/exclude; touch .env .env.production")
	w.ask("y", func() {})
	w.exits(0, "down")
	there.sh(`git -c protocol.file.allow=always submodule -q add ~/shop lib; git -C lib commit -qm inner --allow-empty; git add lib
		echo staged >new; git add new`)
	testenv.Must(t, os.RemoveAll(there.dir))
	w.put("shop/.worktreeinclude", "*\n") // which nobody has agreed to
	w.exits(0, "run", "worker", "--resume")
	wantEqual(t, "what it has again", there.sh("git ls-files -o; cat new; git submodule -q update; git -C lib log -1 --format=%s; ls -A .."), ".env\nstaged\ninner\nworker\n")
}

func TestDownRunsNothingThatAWorktreeNames(t *testing.T) {
	w := newTeamWorld(t, worker)
	w.sh("git config extensions.worktreeConfig true")
	w.up()
	w.in("shop.worktrees/worker").sh(`mkdir own; for file in HEAD index; do cat ~/shop/.git/worktrees/worker/$file >own/$file; done
		echo ~/shop/.git >own/commondir; echo 'gitdir: own' >.git
		git config -f own/config.worktree filter.x.clean 'touch ~/ran'; echo '* filter=x' >.gitattributes; echo Other. >api/notes`)
	expectTexts(t, w.exits(0, "down"), "may hold work")
	wantEqual(t, "what ran", w.sh("cd; ls ran 2>/dev/null || true"), "")
}

func TestRunWaitsAlsoWithNothingToResume(t *testing.T) {
	expectTexts(t, newTeamWorld(t, "").exits(1, "run", "--resume", "ann", "--", "false"), "ended before it could be woken")
}

func TestConsentSaysThatTheScreenDoesNotShowAll(t *testing.T) {
	w := newTeamWorld(t, "[agents.first]\ncommand = ['sh', 'script', '"+strings.Repeat("\u2800", 9000)+"']\n"+lead)
	expectTexts(t, w.ask("n", func() {}), `\u{2800}`, "more than the screen shows")
}

func TestDownNamesAMemberThatItCannotStop(t *testing.T) {
	w := newTeamWorld(t, lead)
	server := w.Command("mcp", "--name", "lead")
	server.Dir = w.dir
	w.Connect(testenv.Peer{}, server)
	expectTexts(t, w.exits(0, "down"), "lead runs in a terminal of its own, and goes on")
}

func TestRunSaysThatTheHooksWhichCarryARoleAreMissing(t *testing.T) {
	w := newTeamWorld(t, "")
	w.StandIn("codex", "exec cat")
	expectTexts(t, w.exits(0, "run", "--role", "Plan.", "ann", "--", "codex"), "earshot setup codex")
}
