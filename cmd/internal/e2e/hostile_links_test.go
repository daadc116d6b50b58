//go:build linux

package e2e

// The hostile tests play a container or sandbox that can write to earshot's folder, and to nothing else.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"earshot/cmd/internal/testenv"
)

const (
	outsideSecret = "OUTSIDE-SECRET"
	outsideID     = "01MAPSNZW20CAE80T70HXSFN89"
	// outsideLine passes for a log, a profile and a token, so that whatever reads it shows the secret.
	outsideLine = `{"kind":"received","id":"` + outsideID + `","from":"ann","to":"cy","text":"` + outsideSecret + `","about":"` + outsideSecret + `","failure":"` + outsideSecret + `"}` + "\n"
)

// filesOfTheFolder are those that earshot reads or writes, with an agent called cy.
var filesOfTheFolder = []string{
	"logs/cy.jsonl", "logs/cy.jsonl.1", "logs/human.jsonl", "logs/changes.jsonl", "logs/_names.jsonl", "logs/_link.jsonl",
	"agents/cy.json", "agents/cy.unread", "agents/cy.command", "agents/_link.json", "agents/_link.index",
	"paused.json", "paused.json.new", "alerts.json", "alerts.json.new", "watch.json", "watch.json.new", "findings.json", "token", "panes/cy.wanted",
}

// An outside is a folder that earshot must leave alone. It has a file for each of earshot's.
type outside struct {
	t      *testing.T
	dir    string
	events int
}

func newOutside(t *testing.T, e *testenv.Env) *outside {
	o := &outside{t: t, dir: filepath.Join(e.Root, "outside")}
	for _, file := range filesOfTheFolder {
		putFile(t, o.file(file), outsideLine)
	}
	return o
}

func (o *outside) file(name string) string { return filepath.Join(o.dir, filepath.Base(name)) }

// guard has the kernel report every opening, reading, making and removing in the folder.
func (o *outside) guard() {
	var err error
	o.events, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	testenv.Must(o.t, err)
	o.t.Cleanup(func() { _ = unix.Close(o.events) })
	_, err = unix.InotifyAddWatch(o.events, o.dir, unix.IN_ALL_EVENTS)
	testenv.Must(o.t, err)
}

func (o *outside) verify(shown string) {
	o.t.Helper()
	events := make([]byte, 4096)
	if n, _ := unix.Read(o.events, events); n > 0 {
		names := strings.FieldsFunc(string(events[:n]), func(r rune) bool { return r < '.' || r > 'z' })
		o.t.Errorf("the folder outside was used: %.300s", strings.Join(names, " "))
	}
	for _, file := range filesOfTheFolder {
		if content := contentOf(o.file(file)); content != outsideLine {
			o.t.Errorf("%s was changed to %.200q", o.file(file), content)
		}
	}
	if at := strings.Index(shown, outsideSecret); at >= 0 {
		o.t.Errorf("a file outside was shown: %s", shown[max(0, at-200):at+len(outsideSecret)])
	}
}

// tryPatiently returns all that a command printed, and ends the test if it hangs.
func tryPatiently(e *testenv.Env, args ...string) string {
	e.T.Helper()
	var out strings.Builder
	cmd := e.Command(args...)
	cmd.Stdout = &out
	cmd.Stderr = &out
	testenv.Must(e.T, cmd.Start())
	limit := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // most are meant to fail
	if !limit.Stop() {
		e.T.Fatalf("earshot %q hung", args)
	}
	return out.String()
}

// useEverything runs each command and tool that works on the folder, and returns all that they said.
func useEverything(e *testenv.Env, agent *testenv.Client) string {
	e.T.Helper()
	var shown strings.Builder
	for _, line := range []string{
		"register cy", "send cy hello", "send human hello", "send --deliver cy hello", "send --as cy ann hello", "ping tag summary",
		"messages --as cy", "history", "history cy", "history changes", "agents", "requests", "check",
		"pause cy", "resume cy", "redact " + outsideID, "ask --agent cy hi", "run cy", "stop cy", "forget --force cy",
		"mcp --name cy", "serve --addr 127.0.0.1:-1",
	} {
		shown.WriteString(tryPatiently(e, strings.Fields(line)...))
	}
	shown.WriteString(tryPatiently(e.With("EARSHOT_TMUX=host"), "send", "--create", "cy", "hello"))
	shown.WriteString(agent.Begin("send", testenv.Args{"to": "cy", "text": "hello"}).Result().Text)
	shown.WriteString(agent.Begin("join", testenv.Args{"name": "cy"}).Result().Text)
	for _, tool := range []string{"messages", "history", "agents", "get_latest_pings", "health"} {
		shown.WriteString(agent.Begin(tool, nil).Result().Text)
	}
	return shown.String()
}

// replace puts something else at a path in the folder.
func replace(t *testing.T, path string, create func(path string) error) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	// A running server may make the file again at any moment.
	testenv.Eventually(t, path+" is replaced", func() bool { return os.RemoveAll(path) == nil && create(path) == nil })
}

func TestHostileFilesLeadNowhere(t *testing.T) {
	t.Parallel()
	for kind, plant := range map[string]func(target, path string) error{
		"is a link":             os.Symlink,
		"is a link, and":        func(target, path string) error { return os.Symlink(target+".missing", path) },
		"is a hard link":        os.Link,
		"is not a regular file": func(_, path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		t.Run(kind, func(t *testing.T) {
			w := newPaneWorld(t)
			o := newOutside(t, w.Env)
			w.Run("register", "cy")
			ann := w.Agent("ann")
			pane := w.pane("ann")
			for _, file := range filesOfTheFolder {
				replace(t, filepath.Join(w.Dir, file), func(path string) error { return plant(o.file(file), path) })
			}
			o.guard()

			expectTexts(t, tryPatiently(w.Env, "send", "cy", "hello"), w.Log("cy")+" "+kind, "remove it")
			shown := useEverything(w.Env, ann)
			w.Run("send", "ann", "still works")
			pane.shows("still works")
			board := w.terminal("earshot board", w.settings()...)
			board.shows("q quit")
			script := w.Finish(w.Program("/bin/sh", "-c", `timeout 1 sh "$0" cy "$1"`, watchScript(t), w.Log("cy")))
			if kind != "is a hard link" { // which a shell cannot tell
				shown += script.Stdout
			}
			o.verify(shown + board.text())
		})
	}
}

func watchScript(t *testing.T) string {
	path, err := filepath.Abs("../../../scripts/watch.sh")
	testenv.Must(t, err)
	return path
}

func TestHostileFoldersLeadNowhere(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"logs", "logs/.holders", "agents", "panes"} {
		t.Run(strings.ReplaceAll(folder, "/", ""), func(t *testing.T) {
			w := newPaneWorld(t)
			o := newOutside(t, w.Env)
			w.Run("register", "cy")
			ann := w.Agent("ann")
			// Holders that are a day old are cleared away.
			testenv.Must(t, os.Chtimes(o.file("token"), time.Time{}, time.Now().Add(-48*time.Hour)))
			link := filepath.Join(w.Dir, folder)
			replace(t, link, func(path string) error { return os.Symlink(o.dir, path) })
			o.guard()

			shown := useEverything(w.Env, ann)
			if folder != "panes" {
				expectTexts(t, shown, link+" is a link")
			}
			o.verify(shown)
		})
	}
}

func TestHostileLocksLeadNowhereAndAreBroken(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	o := newOutside(t, e)
	e.Run("register", "cy")
	testenv.Must(t, os.Symlink(o.file("token"), filepath.Join(e.Dir, "logs/cy.lock")))
	testenv.Must(t, syscall.Mkfifo(filepath.Join(e.Dir, "logs/script.lock"), 0o600))
	testenv.Must(t, os.Symlink(o.file("token"), filepath.Join(e.Dir, "logs/.holders/planted")))
	o.guard()
	shown := tryPatiently(e, "send", "cy", "hello")
	wantTexts(t, e.JSON("messages", "--as", "cy"), "hello")
	o.verify(shown)
}

func TestHostileSwapsDuringUseLeadNowhere(t *testing.T) {
	w := newPaneWorld(t)
	o := newOutside(t, w.Env)
	ann := w.Agent("ann")
	cy := w.Agent("cy")
	pane := w.pane("cy")
	o.guard()

	ctx, stop := context.WithCancel(t.Context())
	var swappers sync.WaitGroup
	defer swappers.Wait()
	defer stop()
	for i, swap := range [][2]string{{"logs/cy.jsonl", o.file("cy.jsonl")}, {"agents/cy.json", o.file("cy.json")}, {"agents", o.dir}} {
		root, err := os.Open(filepath.Dir(filepath.Join(w.Dir, swap[0]))) // so that this test does not follow its own links
		testenv.Must(t, err)
		t.Cleanup(func() { root.Close() })
		spare := filepath.Join(w.Root, fmt.Sprint("spare", i))
		testenv.Must(t, os.Symlink(swap[1], spare))
		exchange := func() error {
			return unix.Renameat2(unix.AT_FDCWD, spare, int(root.Fd()), filepath.Base(swap[0]), unix.RENAME_EXCHANGE)
		}
		swappers.Go(func() {
			for ctx.Err() == nil {
				if err := exchange(); err != nil {
					t.Error(err)
					return
				}
				time.Sleep(100 * time.Microsecond)
				_ = exchange() // as the first
				time.Sleep(100 * time.Microsecond)
			}
		})
	}
	var shown strings.Builder
	for sent, refused := 0, 0; sent < 20 || refused < 20; {
		result := ann.Begin("send", testenv.Args{"to": "cy", "text": "hello"}).Result()
		if result.IsError {
			refused++
		} else {
			sent++
		}
		shown.WriteString(result.Text + cy.Begin("messages", nil).Result().Text)
		if sent+refused > 2000 {
			t.Errorf("%d were sent and %d refused", sent, refused)
			break
		}
	}
	stop()
	swappers.Wait()
	o.verify(shown.String() + pane.text("-S", "-"))
}

func TestTheFolderItselfMayBeALink(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	target := filepath.Join(e.Root, "elsewhere")
	testenv.Must(t, os.Mkdir(target, 0o700))
	testenv.Must(t, os.Symlink(target, e.Dir))
	bob := e.Agent("bob")
	id := e.JSON("send", "bob", "hello").ID
	wantTexts(t, bob.Call("messages", nil), "hello")
	e.Run("redact", id)
	wantEqual(t, "the files with the text", filesWith(target, "hello"), nil)
}

// filesWith lists the regular files under a folder that hold a text.
func filesWith(dir, text string) (found []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(contentOf(path), text) {
			found = append(found, path)
		}
		return nil
	})
	return found
}
