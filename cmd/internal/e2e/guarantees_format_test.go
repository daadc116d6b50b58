package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// openStored checks that the commands make of a stored folder what the earshot that wrote it did,
// which answers.json holds. Never write either again: a later release gets a folder of its own.
func openStored(t *testing.T, dir string) *testenv.Env {
	var answers map[string]any
	testenv.Must(t, json.Unmarshal([]byte(contentOf(dir+"/answers.json")), &answers))
	e := testenv.New(t)
	testenv.Must(t, os.CopyFS(e.Dir, os.DirFS(dir+"/folder")))
	for command, want := range answers {
		var got any
		testenv.Must(t, json.Unmarshal([]byte(e.JSON(strings.Fields(command)...).Text), &got))
		wantAtLeast(t, command, got, want)
	}
	return e
}

// This folder has requests in each state, notices, redactions, an ask, pings, a rename, mail read out of order and a pause.
func TestAFolderWithRequestsOpensWhole(t *testing.T) {
	t.Parallel()
	e := openStored(t, "testdata/61de97b")
	expectTexts(t, e.Run("check"), "no damaged lines")

	// Requests lapse, so answers.json says nothing of the open ones, and this looks on the day that they were made.
	m, err := mesh.Open(e.Dir, mesh.Options{Now: func() time.Time { return time.Date(2026, 12, 29, 23, 0, 0, 0, time.UTC) }})
	testenv.Must(t, err)
	defer m.Close()
	requests, err := m.View().RequestsSince("", time.Time{})
	testenv.Must(t, err)
	var open []string
	for _, request := range requests {
		open = append(open, fmt.Sprint(request.From, " to ", request.To, ": ", request.Text, ", read: ", request.Read))
	}
	wantEqual(t, "the open requests", open, []string{"ann to cy: open job, read: true", "ann to human: may I ship?, read: false"})
}

// The first earshot wrote this folder, with every kind of line that it had.
func TestAFolderOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	e := openStored(t, "testdata/format1")
	before := contentOf(e.Log("bob"))
	e.Run("send", "bob", "years later")
	wantTexts(t, e.JSON("messages", "--as", "bob"), "still unread", "years later")
	wantTexts(t, e.JSON("messages", "--as", "bob"))
	if !strings.HasPrefix(contentOf(e.Log("bob")), before) {
		t.Error("the log was rewritten")
	}
}

// testdata/format1/until is as old, and holds the short form of a long mark.
func TestAShortenedMarkOfFormat1Opens(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	testenv.Must(t, os.CopyFS(e.Dir, os.DirFS("testdata/format1/until")))
	wantTexts(t, e.JSON("messages", "--as", "bob"), "job 2", "job 9")
}

// wantAtLeast compares JSON, but lets objects have gained fields.
func wantAtLeast(t *testing.T, where string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key := range want {
			wantAtLeast(t, where+"."+key, fields[key], want[key])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, not %d", where, len(items), len(want))
		}
		for i := range want {
			wantAtLeast(t, fmt.Sprint(where, ".", i), items[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, not %v", where, got, want)
		}
	}
}
