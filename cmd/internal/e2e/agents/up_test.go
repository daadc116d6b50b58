//go:build full && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/process"
	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
)

// resumable has, for each CLI that `up` resumes, what the tests need beside its row.
var resumable = map[string]struct {
	// options must come back with it.
	options string
	// compact is its command for that, and compacted what it then shows.
	compact, compacted string
	// sessions matches the files in the home that hold its conversations.
	sessions string
}{
	"claude":   {`"--model", "chosen"`, "/compact", "Compacted", ".claude/projects"},
	"codex":    {`"-m", "chosen"`, "/compact", "ompacted", ".codex/sessions"},
	"gemini":   {`"-m", "chosen"`, "/compress", "compress(ed|ion)", ".gemini/tmp"},
	"opencode": {`"--model", "mock/mock"`, "/compact", "Compaction", ".local/share/opencode/*.db*"},
	"kilo":     {`"--model", "mock/mock"`, "/compact", "Compaction", ".local/share/kilo/*.db*"},
}

// roleFor is nearly as long as a role may be, to show that no CLI cuts it.
func roleFor(name string) string {
	return strings.Repeat("Mind the bees, and \"their\" $HONEY.\n", 225) + "You are " + name + "."
}

func entryFor(name, cli, options string) string {
	return fmt.Sprintf("[agents.%s]\ncommand = [%q, %s]\nrole = %q\nworktree = true\n", name, cli, options, roleFor(name))
}

// cloneTeam makes the project a fresh clone of a repository that has the file.
func (w *world) cloneTeam(file string) {
	w.write("origin/earshot.toml", file)
	w.write(".gitconfig", "[user]\nname = ann\nemail = ann@example.com\n")
	w.sh("cd ~/origin && git init -q && git add . && git commit -qm first && rm ../project/* && git clone -q . ../project")
}

// answerAhead spares the tests that are about something else what the CLIs ask at their first start.
func (w *world) answerAhead(clis ...string) {
	if slices.Contains(clis, "codex") {
		w.trustCodexHooks()
	}
	if slices.Contains(clis, "kilo") { // on a busy machine it asks whether to give up its snapshots
		w.replace(".config/kilo/kilo.json", `"model":`, `"snapshot": false, "model":`)
	}
	if slices.Contains(clis, "gemini") {
		w.write(".gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_PARENT"}`, w.project))
	}
}

// up returns all that it printed. It waits a second minute, which Kilo's first start can take on a busy machine.
func (w *world) up(args ...string) (printed string) {
	w.T.Helper()
	for range 2 {
		command := w.Command(append([]string{"up", "--yes"}, args...)...)
		command.Dir = w.project
		out := w.Finish(command)
		printed += out.Stderr + out.Stdout
		if out.Code == 0 {
			return printed
		}
		if out.Code != 3 {
			break
		}
	}
	w.T.Fatalf("%s\n%s", printed, w.Tmux("capture-pane", "-p", "-t", "=earshot:bob").Stdout)
	return ""
}

// window returns the terminal of an agent that is the only one of its CLI.
func (w *world) window(name, cli string) *terminal {
	t := &terminal{world: w, cli: cli}
	t.await(name+" has a window", func() bool {
		t.pane = strings.TrimSpace(w.Tmux("list-panes", "-a", "-f", "#{==:#{window_name},"+name+"}", "-F", "#{pane_id}").Stdout)
		return t.pane != ""
	})
	return t
}

// killAll is a power cut.
func (w *world) killAll() {
	testenv.Eventually(w.T, "every process is gone", func() bool {
		w.endProcesses()
		return len(w.processes()) == 0
	})
}

// job has the agent do one, and checks that every request to its model held its role.
func (t *terminal) job(name, when string) {
	t.T.Helper()
	before := len(t.requests())
	t.Run("send", "--as", "zoe", name, "job:zoe:"+when)
	t.awaitMail("job:zoe:" + when)
	t.expectRole(name, when, before)
}

func (t *terminal) expectRole(name, when string, from int) {
	t.T.Helper()
	for _, r := range t.requests()[from:] {
		if !strings.Contains(r.all(fromSystem)+r.all(fromUser), roleFor(name)) {
			t.T.Errorf("%s was not shown its role (%s)", name, when)
		}
	}
}

func forEachResumable(t *testing.T, scenario func(w *world, cli string)) {
	t.Parallel()
	for cli, more := range resumable {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.cloneTeam(entryFor("bob", cli, more.options))
			w.setup()
			w.answerAhead(cli)
			scenario(w, cli)
		})
	}
}

func TestARoleOutlastsClearAndCompaction(t *testing.T) {
	forEachResumable(t, func(w *world, cli string) {
		w.up()
		bob := w.window("bob", cli)
		bob.job("bob", "first")
		bob.command(programs[cli].clearCommands()[0])
		bob.await("the screen is cleared", func() bool { return !strings.Contains(bob.screen(), "finished-") })
		time.Sleep(settle)
		bob.job("bob", "cleared")
		// Gemini CLI compacts only a history that is longer than its summary and preamble.
		long := "note:" + strings.Repeat("x", 6000)
		w.Run("send", "bob", long)
		bob.awaitMail(long)
		bob.job("bob", "again")

		// Now the role of a resumed session has to be told anew.
		w.Run("stop", "bob")
		w.up()
		bob = w.window("bob", cli)
		bob.job("bob", "resumed")
		if results := bob.last().all(fromTool); !strings.Contains(results, "job:zoe:cleared") || strings.Contains(results, "job:zoe:first") {
			w.T.Errorf("the wrong conversation was resumed:\n%s", results)
		}
		bob.command(resumable[cli].compact)
		bob.awaitScreen(resumable[cli].compacted)
		time.Sleep(settle)
		bob.job("bob", "compacted")
		if strings.Contains(bob.last().all(fromTool), "job:zoe:cleared") {
			w.T.Errorf("nothing was compacted:\n%s", bob.screen())
		}

		stranger := w.With("EARSHOT_NAME=bob")
		w.Run("stop", "bob")
		byHand := (&world{Env: stranger, model: w.model, project: w.project}).open("stranger", cli)
		byHand.prompt("please join as bob")
		if last := byHand.last(); strings.Contains(last.all(fromSystem)+last.all(fromUser), roleFor("bob")) {
			w.T.Error("a session that only took the name got the role")
		}
	})
}

func TestUpFinishesAJobAfterEveryProcessWasKilled(t *testing.T) {
	forEachResumable(t, func(w *world, cli string) {
		w.up()
		bob := w.window("bob", cli)
		bob.job("bob", "first")
		loseTmux := func() { w.Tmux("kill-server") } // which a daemon outlives
		for round, kill := range []func(){w.killAll, w.killAll, loseTmux} {
			id := w.JSON("send", "--as", "zoe", "bob", fmt.Sprintf("task:endless:%d", round), "--expect-reply").ID
			bob.awaitEndlessWork()
			time.Sleep(settle) // for the CLI to save the turn
			kill()
			before := len(bob.requests())

			if out := w.up(); !strings.Contains(out, "resuming its conversation") || strings.Contains(out, "gone") {
				w.T.Errorf("up printed %s", out)
			}
			bob = w.window("bob", cli)
			bob.await("the job is finished", func() bool {
				return slices.ContainsFunc(w.JSON("messages", "--as", "zoe", "--peek").Messages, func(m report.Message) bool {
					return m.ReplyTo == id && m.Text == "result:endless"
				})
			})
			bob.awaitIdle()
			bob.expectRole("bob", "restarted", before)
			if !strings.Contains(bob.last().all(fromTool), "job:zoe:first") {
				w.T.Errorf("restart %d lost the conversation", round)
			}
			options := strings.NewReplacer(`"`, "", ",", "").Replace(resumable[cli].options)
			if !strings.Contains(w.commandLines(), options) {
				w.T.Errorf("restart %d lost %s", round, options)
			}
			if cli == "codex" && !w.isOnDaemon() {
				w.T.Errorf("Codex is off its daemon:\n%s", w.commandLines())
			}
		}

		w.killAll()
		w.sh("cd && rm -r " + resumable[cli].sessions)
		if out := w.up(); !strings.Contains(out, "is gone, so it starts a new one") {
			w.T.Errorf("up printed %s", out)
		}
		w.window("bob", cli).job("bob", "afresh")
	})
}

// isOnDaemon reports whether a server is the child of Codex's daemon.
func (w *world) isOnDaemon() bool {
	return slices.ContainsFunc(w.processes(), func(pid int) bool {
		return slices.Equal(process.Args(pid), []string{"mcp"}) && slices.Contains(process.Args(process.ParentOf(pid)), "app-server")
	})
}

func (w *world) commandLines() (lines string) {
	for _, pid := range w.processes() {
		lines += strings.Join(process.Args(pid), " ") + "\n"
	}
	return lines
}

func TestUpStartsAMixedTeamFromAFreshClone(t *testing.T) {
	t.Parallel()
	clis := append(slices.Clone(four), "kilo")
	w := newWorld(t, clis...)
	var file string
	for _, cli := range clis {
		file += entryFor("my-"+cli, cli, "")
	}
	w.cloneTeam(file)
	w.setup()
	w.answerAhead("kilo")
	shell := w.openAsItIs("shell", "sh", "-c", `earshot up; echo "exit $?."; cat`)
	shell.awaitScreen(`Start them\? \[y/N\]`)
	shell.press("y", "Enter")

	shell.awaitScreen("my-codex: It asks whether to trust earshot's hooks")
	w.window("my-codex", "codex").reviewHooks()
	shell.awaitScreen("my-gemini: It asks whether to trust its folder")
	w.window("my-gemini", "gemini").press("2")
	shell.awaitScreen(`exit [03]\.`) // five first starts can take a busy machine over a minute
	if out := w.up(); strings.Count(out, "runs already") != len(clis) {
		t.Fatal(out)
	}
	if asked := w.model.seen(func(request) bool { return true }); len(asked) > 0 {
		t.Fatalf("a model was asked before any mail came: %s", asked[0].all(fromUser))
	}
	for _, cli := range clis {
		name := "my-" + cli
		w.window(name, cli).job(name, "first")
		if agent := w.agent(name); agent.Cwd != filepath.Join(w.project+".worktrees", name) || agent.Branch != "earshot/"+name {
			t.Errorf("%s is not in its worktree: %+v", name, agent)
		}
	}
}

// BenchmarkUp times `up` for each of six agents alone, and then for all at once. Their worktrees exist.
func BenchmarkUp(b *testing.B) {
	w := newWorld(b, four...)
	var file string
	var names []string
	for i, cli := range append(slices.Clone(four), "claude", "codex") {
		names = append(names, fmt.Sprint(cli, i))
		file += entryFor(names[i], cli, "")
	}
	w.cloneTeam(file)
	w.setup()
	w.answerAhead(four...)
	timed := func(names ...string) time.Duration {
		start := time.Now()
		w.up(names...)
		took := time.Since(start)
		w.killAll()
		return took
	}
	timed() // a CLI's first start ever is slower
	var alone, together, busy []time.Duration
	for b.Loop() {
		before := busyTime(b)
		together = append(together, timed())
		busy = append(busy, busyTime(b)-before)
	}
	var sum time.Duration
	for _, name := range names {
		alone = append(alone, timed(name))
		sum += alone[len(alone)-1]
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(together), "all-six-ms")
	b.ReportMetric(medianMilliseconds(busy)/float64(runtime.NumCPU()), "busy-ms/core") // which no start can beat
	b.ReportMetric(float64(slices.Max(alone).Milliseconds()), "slowest-alone-ms")
	b.ReportMetric(float64(sum.Milliseconds()), "one-by-one-ms")
}

// busyTime is how long all of the machine's cores have worked.
func busyTime(b *testing.B) time.Duration {
	stat, err := os.ReadFile("/proc/stat")
	testenv.Must(b, err)
	var user, nice, system time.Duration
	_, err = fmt.Sscanf(string(stat), "cpu %d %d %d", &user, &nice, &system)
	testenv.Must(b, err)
	return (user + nice + system) * 10 * time.Millisecond
}

func TestTheRuleThatUpPrintsLetsCodexCommitInItsWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.cloneTeam(entryFor("bob", "codex", ""))
	w.setup()
	w.answerAhead("codex")
	commits := func(when string) bool {
		bob := w.window("bob", "codex")
		bob.job("bob", when)
		bob.prompt(`please use exec_command {"cmd":"git commit --allow-empty -m work"}`)
		return strings.Contains(w.sh("git log --format=%s earshot/bob"), "work")
	}
	rule := regexp.MustCompile(`prefix_rule\(.*\)`).FindString(w.up())
	if commits("before") {
		t.Error("it needs no rule")
	}
	w.write(".codex/rules/default.rules", rule)
	w.killAll()
	w.up("--new")
	if !commits("after") {
		t.Errorf("%q does not help", rule)
	}
}

func TestCodexKeepsItsRoleThroughACompactionInTheMiddleOfATurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.cloneTeam(entryFor("bob", "codex", ""))
	w.write(".codex/config.toml", "model_auto_compact_token_limit = 1500\n"+w.read(".codex/config.toml"))
	w.setup()
	w.answerAhead("codex")
	w.up()
	bob := w.window("bob", "codex")
	w.Run("send", "bob", "hello") // with so low a limit it compacts after each call, and fetches again
	bob.await("it has compacted twice", func() bool { return strings.Count(bob.screen(), "Context compacted") > 1 })
	bob.expectRole("bob", "compacted", 0)
}
