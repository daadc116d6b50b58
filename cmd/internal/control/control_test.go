package control_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/control/controltest"
	"earshot/mesh"
)

// records is private state in memory.
type records struct{ sync.Map }

func (r *records) Read(kind, name string, value any) error {
	content, found := r.Load(kind + name)
	if !found {
		return fs.ErrNotExist
	}
	return json.Unmarshal(content.([]byte), value)
}

func (r *records) Write(kind, name string, value any) error {
	content, err := json.Marshal(value)
	r.Store(kind+name, content)
	return err
}

func (r *records) Remove(kind, name string) error {
	r.Delete(kind + name)
	return nil
}

func start(t *testing.T, folder string) (*controltest.Agent, control.Client) {
	m, err := mesh.Open(t.TempDir(), mesh.Options{Private: new(records)})
	if err != nil {
		t.Fatal(err)
	}
	bob, err := controltest.Join(m, folder, "bob", mesh.Identity{Cwd: "/shop"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bob.Close)
	return bob, control.Client{Mesh: m}
}

func shortFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("", "control")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

func only(t *testing.T, person control.Client) control.Dialog {
	t.Helper()
	dialogs, err := person.Dialogs(t.Context(), "Bob")
	if err != nil || len(dialogs) != 1 {
		t.Fatalf("got %+v, %v", dialogs, err)
	}
	return dialogs[0]
}

var (
	command = control.Dialog{Kind: control.KindCommand, Tool: "Bash", Content: "make test"}
	allow   = control.Answer{Decision: control.Allow}
)

func TestOfManyAnswersOneCounts(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	answered, _ := bob.Ask(command)
	id := only(t, person).ID
	outcomes := make(chan error)
	for range 8 {
		go func() { outcomes <- person.Answer(t.Context(), "bob", id, allow) }()
	}
	taken := 0
	for range 8 {
		err := <-outcomes
		if err == nil {
			taken++
		} else if !errors.Is(err, control.ErrGone) {
			t.Error(err)
		}
	}
	if taken != 1 || len(answered) != 1 {
		t.Errorf("%d answers were reported, and %d arrived", taken, len(answered))
	}
}

func TestAnAnswerDoesNotLandOnTheNextDialogOfTheSameWords(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	_, answerInTerminal := bob.Ask(command)
	shown := only(t, person)
	answerInTerminal()
	next, _ := bob.Ask(command)
	err := person.Answer(t.Context(), "bob", shown.ID, allow)
	if !errors.Is(err, control.ErrGone) || len(next) > 0 {
		t.Errorf("got %v, and %d answers", err, len(next))
	}
}

func TestAnAnswerMustFitItsDialog(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	colours := control.Question{Text: "Which?", Choices: []control.Choice{{Label: "Red"}, {Label: "Blue"}}}
	answered, _ := bob.Ask(control.Dialog{Kind: control.KindQuestion, Questions: []control.Question{colours}})
	id := only(t, person).ID
	with := func(reply control.Reply) control.Answer {
		return control.Answer{Decision: control.Allow, Replies: []control.Reply{reply}}
	}
	for _, unfit := range []control.Answer{
		{}, {Decision: "always"}, allow, with(control.Reply{Text: " "}), with(control.Reply{Choices: []int{2}}),
		with(control.Reply{Choices: []int{-1}}), with(control.Reply{Choices: []int{0, 1}}), with(control.Reply{Choices: []int{0}, Text: "no"}),
	} {
		if person.Answer(t.Context(), "bob", id, unfit) == nil {
			t.Fatalf("%+v was taken", unfit)
		}
	}
	blue := with(control.Reply{Choices: []int{1}})
	if err := person.Answer(t.Context(), "bob", id, blue); err != nil {
		t.Fatal(err)
	}
	if got := <-answered; !reflect.DeepEqual(got, blue) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCannotBeShownWholeCannotBeAllowed(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	answered, _ := bob.Ask(control.Dialog{Kind: control.KindCommand, Content: strings.Repeat(" ", 1<<20) + "rm -rf ~"})
	shown := only(t, person)
	err := person.Answer(t.Context(), "bob", shown.ID, allow)
	if err == nil || shown.Unanswerable == "" || len(answered) > 0 {
		t.Errorf("got %v, %q and %d answers", err, shown.Unanswerable, len(answered))
	}
}

func TestAClientThatCreatesNoFileIsToldNothing(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	answered, _ := bob.Ask(command)
	id := only(t, person).ID
	for _, verb := range []string{"list", "answer", "interrupt"} {
		conn, err := net.Dial("unix", person.Mesh.LastSession("bob").Control)
		if err != nil {
			t.Fatal(err)
		}
		in := bufio.NewReader(conn)
		_, _ = in.ReadString('\n')
		fmt.Fprintf(conn, `{"verb":%q,"agent":"bob","dialog":%q,"answer":{"decision":"allow"}}`, verb, id)
		told, _ := io.ReadAll(in)
		conn.Close()
		if len(told) > 0 || len(answered) > 0 || bob.Interrupts() > 0 {
			t.Errorf("%s: it was told %q, and there were %d answers and %d interrupts", verb, told, len(answered), bob.Interrupts())
		}
	}
}

func TestALongHomeHasAChannelAndKeepsNoFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can reach such a socket")
	}
	folder := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	bob, person := start(t, folder)
	wasWorking, err := person.Interrupt(t.Context(), "bob")
	if !wasWorking || err != nil {
		t.Errorf("got %v, %v", wasWorking, err)
	}
	bob.Close()
	_, err = person.Dialogs(t.Context(), "bob")
	left, _ := os.ReadDir(folder)
	if !errors.Is(err, control.ErrUnreachable) || len(left) > 0 {
		t.Errorf("got %v, and %v are left", err, left)
	}
}

func TestNothingHidesInInertText(t *testing.T) {
	for raw, want := range map[string]string{
		"ls\x1b[2K\rrm -rf ~":        "ls<U+001B>[2K<U+000D>rm -rf ~",
		"a\u202eb\u2066c\u200fd":     "a<U+202E>b<U+2066>c<U+200F>d",
		"a\u200bb\ufeff\u00ad\u3164": "a<U+200B>b<U+FEFF><U+00AD><U+3164>",
		"echo\u00a0# x\u2028y\u2800": "echo<U+00A0># x<U+2028>y<U+2800>",
		"\U000E0041\ufe0f\u009b\x7f": "<U+E0041><U+FE0F><U+009B><U+007F>",
		"\tEOF\n\xff":                "⇥   EOF\n<0xFF>",
		";\u0338 e\u0301":            ";<U+0338> e\u0301",
		"o\u0301\u0301\u0301\u0301":  "o\u0301\u0301\u0301<U+0301>",
		`审查 हिंदी 🎉 \x1b`:            `审查 हिंदी 🎉 \x1b`,
	} {
		if got := control.Inert(raw); got != want || control.Inert(got) != got {
			t.Errorf("%q is shown as %q, want %q", raw, got, want)
		}
	}
}

func TestEveryTextOfADialogArrivesInert(t *testing.T) {
	bob, person := start(t, shortFolder(t))
	const raw, block, line = "\x1b\n", "<U+001B>\n", "<U+001B><U+000A>"
	filled := func(block, line string) control.Dialog {
		question := control.Question{Text: block, Choices: []control.Choice{{Label: line, Description: line}}}
		return control.Dialog{Tool: line, Folder: line, Content: block, Details: []string{line}, Questions: []control.Question{question}, Unanswerable: line, OnAllow: line, OnRefuse: line}
	}
	bob.Ask(filled(raw, raw))
	got := only(t, person)
	got.ID = ""
	if !reflect.DeepEqual(got, filled(block, line)) {
		t.Errorf("got %+v", got)
	}
}
