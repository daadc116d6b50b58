//go:build full && linux

package agents

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// A world is a home in which the given CLIs are installed, signed in to the
// model, and past their first-run questions. It knows nothing of earshot yet.
type world struct {
	*testenv.Env
	model   *model
	project string
	// setupFlags are those that its CLIs need.
	setupFlags []string
}

// newWorld skips the test unless all of its CLIs are picked.
func newWorld(t testing.TB, clis ...string) *world {
	for _, cli := range clis {
		if !isPicked(cli) {
			t.Skipf("AGENTS leaves out %s", cli)
		}
	}
	e := testenv.New(t).WithTmux()
	w := &world{Env: e, model: &model{release: make(chan struct{})}, project: filepath.Join(e.Home, "project")}
	server := httptest.NewServer(w.model)
	t.Cleanup(func() {
		w.endProcesses()
		server.CloseClientConnections()
		server.Close()
	})
	testenv.Must(t, os.Symlink(node, filepath.Join(e.Bin, "node")))
	testenv.Must(t, os.Symlink("/bin/bash", filepath.Join(e.Bin, "bash")))

	w.Env = e.With("SHELL=/bin/bash", "XDG_RUNTIME_DIR="+e.Vars["TMPDIR"])
	w.write("project/notes.md", "Notes.\n")
	for _, cli := range clis {
		w.install(cli, server.URL)
	}
	return w
}

func (w *world) install(cli, modelURL string) {
	p := programs[cli]
	w.setupFlags = append(w.setupFlags, p.setupFlags...)
	for _, path := range append([]string{".bin/" + cli}, p.helpers...) {
		testenv.Must(w.T, os.Symlink(filepath.Join(nodeModules(cli), path), filepath.Join(w.Bin, filepath.Base(path))))
	}
	const key = "dummy-key-for-the-mock-model"
	fill := strings.NewReplacer("PROJECT", w.project, "MOCK_URL", modelURL, "MOCK_KEY", key, "KEY_END", key[len(key)-20:], "FREE_PORT", w.freePort())
	for _, pair := range p.vars {
		w.Env = w.With(fill.Replace(pair))
	}
	for name, content := range p.files {
		w.write(name, fill.Replace(content))
	}
}

func (w *world) freePort() string {
	_, port, _ := net.SplitHostPort(w.FreeAddr())
	return port
}

func (w *world) setup(flags ...string) string {
	w.T.Helper()
	return w.Run(slices.Concat([]string{"setup"}, w.setupFlags, flags)...)
}

func (w *world) write(name, content string) {
	path := filepath.Join(w.Home, name)
	testenv.Must(w.T, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(w.T, os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.Home, name))
	return string(content)
}

// replace changes a file in the home folder, in which the old text must occur.
func (w *world) replace(name, old, new string) {
	w.T.Helper()
	content := w.read(name)
	if !strings.Contains(content, old) {
		w.T.Fatalf("%s lacks %q:\n%s", name, old, content)
	}
	w.write(name, strings.Replace(content, old, new, 1))
}

// processes lists all that runs with this world's home, such as Codex's daemon.
// Only the tests' own processes are visible in this namespace.
func (w *world) processes() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		var pid int
		environ, _ := os.ReadFile(path)
		if _, err := fmt.Sscanf(path, "/proc/%d/", &pid); err == nil && strings.Contains(string(environ), "HOME="+w.Home+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (w *world) endProcesses() {
	for _, pid := range w.processes() {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
}

// A terminal is a CLI's user interface in a tmux pane.
type terminal struct {
	*world
	cli, label, pane string
}

// open starts a CLI the ordinary way, in the project. The label tells its conversation from others.
func (w *world) open(label, cli string, args ...string) *terminal {
	w.T.Helper()
	if daemon := programs[cli].daemon; daemon != nil {
		w.sh("cd && " + cli + " " + strings.Join(daemon, " "))
	}
	return w.openAsItIs(label, cli, args...)
}

// openAsItIs is open without starting the CLI's daemon.
func (w *world) openAsItIs(label, cli string, args ...string) *terminal {
	w.T.Helper()
	// A tmux server that earshot started has no keys to pass on.
	command := slices.Concat([]string{"env"}, w.With("TERM").Environ(), []string{cli}, args)
	started := w.Tmux(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "120", "-y", "50", "-c", w.project}, command...)...)
	if started.Code != 0 {
		w.T.Fatal(started.Stderr)
	}
	t := &terminal{world: w, cli: cli, label: label, pane: strings.TrimSpace(started.Stdout)}
	t.reviewHooks()
	return t
}

// reviewHooks trusts earshot's hooks as a user would, if this terminal is going to ask.
func (t *terminal) reviewHooks() {
	t.T.Helper()
	willAsk := func() bool { return t.cli == "codex" && strings.Contains(t.Try("check").Stdout, "Hooks need review") }
	if !willAsk() {
		return
	}
	t.await("the review has trust selected", func() bool {
		if strings.Contains(t.screen(), "› 1. Review hooks") {
			t.press("Down")
			time.Sleep(500 * time.Millisecond)
		}
		return strings.Contains(t.screen(), "› 2. Trust all")
	})
	t.press("Enter")
	t.await("the hooks are trusted", func() bool { return !willAsk() })
}

func (t *terminal) screen() string { return t.Tmux("capture-pane", "-p", "-t", t.pane).Stdout }

// await waits for a condition, and shows the screen if it never holds.
func (t *terminal) await(what string, holds func() bool) {
	t.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.T.Fatalf("%s: gave up waiting until %s\n%s\n%s", t.label, what, t.screen(), t.Try("agents").Stdout)
		}
	}
}

func (t *terminal) awaitScreen(pattern string) {
	t.T.Helper()
	wanted := regexp.MustCompile(pattern)
	t.await("the screen shows "+pattern, func() bool { return wanted.MatchString(t.screen()) })
}

func (t *terminal) press(keys ...string) {
	t.Tmux(append([]string{"send-keys", "-t", t.pane}, keys...)...)
}

// approve says yes to a dialog, for this once. In Grok's, Enter would approve everything from then on.
func (t *terminal) approve() {
	if once := regexp.MustCompile(`(\d) \(○\) Yes`).FindStringSubmatch(t.screen()); t.cli == "grok" && once != nil {
		t.press(once[1])
		return
	}
	if t.cli == "cline" {
		t.press("y")
		return
	}
	t.press("Enter")
}

// enter types a line and submits it.
func (t *terminal) enter(line string) {
	t.T.Helper()
	before := len(t.requests())
	t.press("-l", line)
	t.await("the prompt holds "+line, func() bool {
		return strings.Contains(strings.Join(strings.Fields(t.screen()), " "), line[max(0, len(line)-20):])
	})
	// These UIs take an Enter that follows fast typing for part of a paste.
	time.Sleep(400 * time.Millisecond)
	t.press("Enter")
	t.await("the model is asked", func() bool { return len(t.requests()) > before })
}

func (t *terminal) awaitReady() {
	t.T.Helper()
	t.awaitScreen(programs[t.cli].ready)
	if programs[t.cli].slowTools {
		time.Sleep(2 * settle)
	}
}

// prompt runs one turn and returns its tool results.
func (t *terminal) prompt(line string) string {
	t.T.Helper()
	if len(t.requests()) == 0 {
		t.awaitReady()
		line = "seat-" + t.label + " " + line
	}
	t.enter(line)
	t.awaitIdle()
	return t.last().fresh(fromTool)
}

// join tells the agent to join under its label.
func (t *terminal) join() *terminal {
	t.T.Helper()
	if result := t.prompt("please join as " + t.label); !strings.Contains(result, `"name":"`+t.label+`"`) {
		t.T.Fatalf("%s did not join: %s\n%s", t.label, result, t.screen())
	}
	return t
}

// requests knows a terminal without a label by its CLI.
func (t *terminal) requests() []request {
	return t.model.seen(func(r request) bool { return r.label == t.label && (t.label != "" || r.cli == t.cli) })
}

func (t *terminal) last() request {
	if requests := t.requests(); len(requests) > 0 {
		return requests[len(requests)-1]
	}
	return request{}
}

// awaitIdle waits until the model's last words end a turn and are on the screen.
func (t *terminal) awaitIdle() {
	t.T.Helper()
	t.await("the turn ends", func() bool {
		words := t.last().replied.text
		return strings.HasPrefix(words, "finished-") && strings.Contains(t.screen(), words)
	})
}

// awaitMail waits until a text has reached the model in a tool result, and the turn is over.
func (t *terminal) awaitMail(text string) {
	t.T.Helper()
	t.await("the model has fetched "+text, func() bool { return strings.Contains(t.last().all(fromTool), text) })
	t.awaitIdle()
}

func (t *terminal) bells() int { return strings.Count(t.last().all(fromUser), bellWords) }
