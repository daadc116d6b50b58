package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"earshot/cmd/internal/lineedit"
	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

func TestEditingALine(t *testing.T) {
	for typed, want := range map[string]string{
		"héllo 世界\x7f":                            "héllo 世",
		"ac\x1b[Db\x1bOC!":                        "abc!",
		"world\x01hello \x05!":                    "hello world!",
		"one two  \x17three":                      "one three",
		"gone\x15kept":                            "kept",
		"ab\x1b[H\x1b[3~\x1b[1;5A\x1b[15~":        "b",
		"draft\x03":                               "",
		"\x7f\x1b[D\x17a\x1b":                     "a",
		"<" + pasteStart + pasteEnd + ">":         "<>",
		pasteStart + "a\r\n\tb\rc\x03" + pasteEnd: "a\n\tb\nc\x03",
	} {
		keys := make(chan key)
		go readKeys(strings.NewReader(typed), keys)
		var line lineedit.Line
		for k := range keys {
			k.edit(&line)
		}
		if line.String() != want {
			t.Errorf("typing %q left %q, want %q", typed, line.String(), want)
		}
	}
}

func TestAPasteEndsHoweverItArrives(t *testing.T) {
	for split := range len(pasteEnd) {
		text := "~/a path"
		if split < 2 {
			text += ", and a cut-off colour \x1b"
		}
		keys := make(chan key, 3)
		readKeys(io.MultiReader(strings.NewReader(pasteStart+text+pasteEnd[:split]), strings.NewReader(pasteEnd[split:]+"\r")), keys)
		if got := []key{<-keys, <-keys}; !slices.Equal(got, []key{{text: text}, {name: "enter"}}) {
			t.Errorf("with the end mark split at %d, the keys are %#v", split, got)
		}
	}
}

func TestEveryRowIsOnScreenOrInTheScrollbackOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := transcript{owner: "bob", printer: new(render.Printer)}
		tr.resize(rapid.IntRange(24, 60).Draw(t, "width"), rapid.Bool().Draw(t, "spaced"))
		var all, scrollback []string
		for i := range rapid.IntRange(1, keptEntries+20).Draw(t, "messages") {
			text := strings.Repeat(fmt.Sprint(i, " words "), rapid.IntRange(1, 30).Draw(t, "length"))
			e := newEntry(view.Event{Entry: &view.Entry{Message: mesh.Message{From: "ann", To: "bob", Text: text}}})
			tr.add(e)
			all = append(all, e.rows...)

			height := rapid.IntRange(0, 14).Draw(t, "height")
			rows := tr.frame(height, func(row string) { scrollback = append(scrollback, row) })
			if len(rows) > height || len(rows) > 0 && !strings.Contains(rows[0], "→") {
				t.Fatalf("%d rows high: %q", height, rows)
			}
			if len(rows) > 0 && strings.HasSuffix(rows[0], "↑") {
				rows = rows[1:]
			}
			if !slices.Equal(slices.Concat(scrollback, rows), all) {
				t.Fatalf("scrollback %q, screen %q", scrollback, rows)
			}
		}
	})
}

func TestLongNamesLeaveRoomForTheTicks(t *testing.T) {
	tr := transcript{printer: &render.Printer{Width: 38}}
	long := strings.Repeat("名", 40)
	header := tr.header(&entry{Entry: view.Entry{Message: mesh.Message{From: long, To: long, Quiet: true}}})
	if render.Width(header) > 38 || !strings.HasSuffix(header, "✓✓") {
		t.Error(header)
	}
}
