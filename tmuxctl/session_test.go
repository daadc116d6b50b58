//go:build unix

package tmuxctl

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// TestMain replaces the whole environment, because the package runs tmux in its own process's.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return // every test here needs tmux
	}
	root, err := os.MkdirTemp("", "tmuxctl")
	if err != nil {
		panic(err)
	}
	for name, program := range map[string]string{"tmux": cmp.Or(os.Getenv("EARSHOT_TEST_TMUX"), "tmux"), "sleep": "sleep", "env": "env"} {
		path, err := exec.LookPath(program)
		if err != nil {
			panic(err)
		}
		if err := os.Symlink(path, filepath.Join(root, name)); err != nil {
			panic(err)
		}
	}
	os.Clearenv()
	for key, value := range map[string]string{"PATH": root, "HOME": root, "TMUX_TMPDIR": root, "SHELL": "/bin/sh", "SOME_TOKEN": "secret"} {
		_ = os.Setenv(key, value)
	}
	code := m.Run()
	_ = os.RemoveAll(root)
	os.Exit(code)
}

func newSession(t *testing.T) Session {
	t.Parallel()
	s := Session{Name: "earshot", Socket: filepath.Join(os.Getenv("HOME"), fmt.Sprintf("%.8s.sock", tag(t.Name())))}
	t.Cleanup(func() { _, _ = s.run(context.Background(), command{"kill-server"}) })
	return s
}

func sleeper(name string) Pane {
	return Pane{Key: name, Title: name, Command: []string{"sleep", "600"}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, s Session, args ...string) string {
	t.Helper()
	out, err := s.run(t.Context(), args)
	must(t, err)
	return strings.TrimSpace(out)
}

func list(t *testing.T, s Session, format string) []string {
	t.Helper()
	return strings.Split(ask(t, s, "list-panes", "-s", "-t", s.target(), "-F", format), "\n")
}

func expect[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestRacingCallersMakeOnePaneEachAndSixAWindow(t *testing.T) {
	s := newSession(t)
	names := strings.Fields("a b c d e f g h")
	var callers sync.WaitGroup
	for i, name := range names {
		callers.Go(func() {
			if err := s.Ensure(t.Context(), sleeper(name), sleeper(names[(i+1)%len(names)])); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	expect(t, slices.Sorted(slices.Values(list(t, s, "#{pane_title}"))), names...)
	expect(t, list(t, s, "#{window_panes}"), "6", "6", "6", "6", "6", "6", "2", "2")
}

func TestWhatWasKilledComesBack(t *testing.T) {
	s := newSession(t)
	ensure := func() {
		t.Helper()
		must(t, s.Ensure(t.Context(), sleeper("a"), sleeper("b")))
		expect(t, list(t, s, "#{pane_title} #{pane_dead}"), "a 0", "b 0")
	}
	ensure()
	pid, err := strconv.Atoi(list(t, s, "#{pane_pid}")[0])
	must(t, errors.Join(err, syscall.Kill(pid, syscall.SIGKILL)))
	eventually(t, "the pane is dead", func() bool { return list(t, s, "#{pane_dead}")[0] == "1" })
	ensure()
	ask(t, s, "kill-pane", "-t", list(t, s, "#{pane_id}")[1])
	ensure()
	ask(t, s, "kill-server")
	ensure()

	for _, key := range []string{"a", "a", "b", "b"} {
		must(t, s.Remove(t.Context(), key))
	}
	if running, err := s.Running(t.Context()); running != 0 || err != nil {
		t.Fatalf("%d panes are left, %v", running, err)
	}
}

func TestNewPanesLeaveFocusAndZoomAlone(t *testing.T) {
	s := newSession(t)
	must(t, s.Ensure(t.Context(), sleeper("a"), sleeper("b")))
	ask(t, s, "resize-pane", "-Z", "-t", list(t, s, "#{pane_id}")[1])
	for _, name := range strings.Fields("c d e f g") {
		must(t, s.Ensure(t.Context(), sleeper(name)))
	}
	expect(t, []string{ask(t, s, "display-message", "-p", "-t", s.target(), "#{pane_title} #{window_zoomed_flag}")}, "b 1")
}

func TestAWindowTooSmallToSplitGetsANeighbour(t *testing.T) {
	s := newSession(t)
	must(t, s.Ensure(t.Context(), sleeper("a")))
	ask(t, s, "resize-window", "-t", s.target(), "-x", "10", "-y", "2")
	must(t, s.Ensure(t.Context(), sleeper("b")))
	expect(t, list(t, s, "#{pane_title} #{window_panes}"), "a 1", "b 1")
}

func TestTheUsersOptionsAndSessionsStayUntouched(t *testing.T) {
	s := newSession(t)
	ask(t, s, "new-session", "-d", "-s", "earshot-notes", "sleep", "600")
	ask(t, s, "set-option", "-g", "base-index", "3")
	ask(t, s, "set-option", "-g", "pane-base-index", "1")
	ask(t, s, "set-option", "-t", "earshot-notes", "destroy-unattached", "off")
	ask(t, s, "set-option", "-g", "destroy-unattached", "on")
	theirs := func() string {
		return ask(t, s, "show-options", "-g") + ask(t, s, "show-options", "-gw") + ask(t, s, "show-environment", "-g") +
			ask(t, s, "show-options", "-t", "earshot-notes") + ask(t, s, "list-panes", "-s", "-t", "earshot-notes")
	}
	before := theirs()
	must(t, s.Ensure(t.Context(), sleeper("a"), sleeper("b")))
	expect(t, list(t, s, "#{pane_title}"), "a", "b")
	expect(t, []string{theirs()}, before)
}

func TestOddTextStaysText(t *testing.T) {
	s := newSession(t)
	s.Name = "my team.v1"
	dir := t.TempDir()
	odd := []string{"ends;", `ends\;`, "a 'b' \"c\" $HOME ~ \\ #{pane_id} %1", "~", "{", "two\n  # lines", "名前", ""}
	for i := range 2 { // the first pane and later ones are quoted differently
		out := filepath.Join(dir, strconv.Itoa(i))
		script := `printf '%s|' "$V" "$@" >"$0"; exec sleep 600`
		must(t, s.Ensure(t.Context(), Pane{Key: out, Title: "#{pid} 名前;", Env: []string{"V=" + odd[2]}, Command: append([]string{"/bin/sh", "-c", script, out}, odd...)}))
		var got []byte
		eventually(t, "the program has run", func() bool {
			got, _ = os.ReadFile(out)
			return len(got) > 0
		})
		expect(t, []string{string(got)}, odd[2]+"|"+strings.Join(odd, "|")+"|")
	}
	for _, title := range list(t, s, "#{pane_title}") {
		if !strings.HasSuffix(title, "{pid} 名前;") {
			t.Errorf("the title became %q", title)
		}
	}
}

func TestANewServerInheritsNothingPrivate(t *testing.T) {
	s := newSession(t)
	pane := sleeper("a")
	pane.Env = []string{"ONLY_FOR_A=1"}
	must(t, s.Ensure(t.Context(), pane))
	env := ask(t, s, "show-environment", "-g") + ask(t, s, "show-environment", "-t", s.target())
	if strings.Contains(env, "secret") || strings.Contains(env, "ONLY_FOR_A") || !strings.Contains(env, "HOME=") {
		t.Fatalf("the server's environment is:\n%s", env)
	}
}

func TestStartRefusesASecondCopy(t *testing.T) {
	s := newSession(t)
	must(t, s.Start(t.Context(), sleeper("cli")))
	must(t, s.Ensure(t.Context(), sleeper("a")))
	if err := s.Start(t.Context(), sleeper("cli")); !errors.Is(err, ErrRunning) {
		t.Fatal(err)
	}
	expect(t, list(t, s, "#{window_name} #{window_panes}"), "cli 1", "✉ a 1")
}

func TestAHungServerIsGivenUpOn(t *testing.T) {
	s := newSession(t)
	must(t, s.Ensure(t.Context(), sleeper("a")))
	pid, err := strconv.Atoi(list(t, s, "#{pid}")[0])
	must(t, errors.Join(err, syscall.Kill(pid, syscall.SIGSTOP)))
	defer func() { must(t, syscall.Kill(pid, syscall.SIGCONT)) }()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := s.Ensure(ctx, sleeper("b")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}

	// A client of gotmux's is ended too, whether it hangs already or has yet to start.
	for _, patience := range []time.Duration{200 * time.Millisecond, 0} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		if _, err := s.change(ctx, command{"display-message", "-p", s.Socket}); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		for began := time.Now(); exec.Command("pgrep", "-f", "display-message -p "+s.Socket).Run() == nil; {
			if time.Since(began) > 10*time.Second {
				t.Fatal("the client is left running")
			}
		}
	}
}

func TestASocketThatCannotBeMadeIsAnError(t *testing.T) {
	s := newSession(t)
	s.Socket = filepath.Join(s.Socket, "missing", "sock")
	if err := s.Ensure(t.Context(), sleeper("a")); err == nil || !strings.Contains(err.Error(), s.Socket) {
		t.Fatal(err)
	}
}

func TestTheOverviewComesFirstButTheSessionOpensOnThePanes(t *testing.T) {
	overview := sleeper("overview")
	overview.Overview = true
	for name, panes := range map[string][]Pane{"before": {overview, sleeper("a")}, "after": {sleeper("a"), overview}} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			must(t, s.Ensure(t.Context(), panes...))
			expect(t, list(t, s, "#I #{pane_title} #{window_active}"), "0 overview 0", "1 a 1")
		})
	}
}

func TestPanesMoveTogetherWhenOthersClose(t *testing.T) {
	s := newSession(t)
	for name := range strings.FieldsSeq("a b c d e f g h") {
		must(t, s.Ensure(t.Context(), sleeper(name)))
	}
	ask(t, s, "select-window", "-t", s.target()+"1")
	must(t, s.Remove(t.Context(), "a"))
	expect(t, list(t, s, "#{window_panes}"), "5", "5", "5", "5", "5", "2", "2")
	must(t, s.Remove(t.Context(), "b"))
	expect(t, list(t, s, "#{pane_title}#{pane_active}"), "g1", "h0", "c0", "d0", "e0", "f0")
	eventually(t, "the window is named after them", func() bool {
		words := strings.Fields(list(t, s, "#I #W")[0]) // whose order depends on tmux's version
		return strings.Join(slices.Sorted(slices.Values(words)), " ") == "0 c d e f g h ✉"
	})
}

func TestAWindowKeepsTheNameThatTheUserGaveIt(t *testing.T) {
	s := newSession(t)
	must(t, s.Ensure(t.Context(), sleeper("a")))
	ask(t, s, "rename-window", "-t", s.target(), "mine")
	must(t, s.Ensure(t.Context(), sleeper("b")))
	expect(t, list(t, s, "#W #{automatic-rename}"), "mine 0", "mine 0")
}

func TestALocationOnAnEarlierServerIsNoPane(t *testing.T) {
	s := newSession(t)
	must(t, s.Ensure(t.Context(), sleeper("a")))
	here, ok := ParseLocation(list(t, s, "#{socket_path},#{pid},0")[0], list(t, s, "#{pane_id}")[0])
	if err := here.Check(t.Context()); !ok || err != nil {
		t.Fatalf("%+v: %v", here, err)
	}
	for _, gone := range []Location{
		{Socket: here.Socket, Server: "1", Pane: here.Pane},
		{Socket: here.Socket, Server: here.Server, Pane: "%99"},
		{Socket: here.Socket, Server: here.Server, Pane: "earshot"},
		{Socket: here.Socket + "-missing", Server: here.Server, Pane: here.Pane},
	} {
		if err := gone.Check(t.Context()); !errors.Is(err, ErrNoPane) {
			t.Errorf("%+v: %v", gone, err)
		}
	}
}

func TestAPaneReachesAServerWhoseSocketHasAComma(t *testing.T) {
	s := Session{Name: "earshot", Socket: filepath.Join(os.Getenv("HOME"), "a,1.sock")}
	t.Cleanup(func() { _, _ = s.run(context.Background(), command{"kill-server"}) })
	must(t, s.Ensure(t.Context(), sleeper("a")))
	t.Setenv("TMUX", list(t, s, "#{socket_path},#{pid},0")[0])
	t.Setenv("TMUX_PANE", list(t, s, "#{pane_id}")[0])
	SetBanner(t.Context(), Banner{Alert: "you"})
	expect(t, list(t, s, valueOf(alertOption)), "you")
}
