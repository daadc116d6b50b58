package view_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/internal/ident"
	"earshot/mesh/view"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bytesRead returns how much the calling thread has read from files.
func bytesRead(t *testing.T) (read int) {
	counters, err := os.ReadFile("/proc/thread-self/io")
	must(t, err)
	_, err = fmt.Sscanf(string(counters), "rchar: %d", &read)
	must(t, err)
	return read
}

func requestID(n int) string { return fmt.Sprintf("%026d", n) }

func withLapsedRequests(t *testing.T, count int) view.Folder {
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	must(t, err)
	t.Cleanup(m.Close)
	var log strings.Builder
	for n := range count {
		fmt.Fprintf(&log, `{"kind":"received","id":%q,"time":"2025-01-01T00:00:00Z","from":"ann","to":"human","text":"which?","expect_reply":true}`+"\n", requestID(n))
	}
	must(t, os.Mkdir(filepath.Dir(m.LogPath(mesh.Human)), 0o700))
	must(t, os.WriteFile(m.LogPath(mesh.Human), []byte(log.String()), 0o600))
	return m.View()
}

func TestLiveViewsAreLinearInLapsedRequests(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	views := map[string]func(f view.Folder, count int) (first view.Entry){
		"what needs the person": func(f view.Folder, _ int) view.Entry {
			monitor, err := f.Monitor("")
			must(t, err)
			defer monitor.Close()
			return monitor.Needs().Mail[0]
		},
		"a pane": func(f view.Folder, count int) view.Entry {
			ended, end := context.WithCancel(t.Context())
			end()
			past, _, err := f.Follow(ended, mesh.Human, count, time.Second)
			must(t, err)
			return *past[0].Entry
		},
		"the page's requests": func(f view.Folder, count int) view.Entry {
			var entries []*view.Entry
			for n := range count {
				entries = append(entries, &view.Entry{Message: mesh.Message{ID: requestID(n), ExpectReply: true}, Recipients: []string{mesh.Human}})
			}
			f.UpdateRequests(entries...)
			return *entries[0]
		},
	}
	for name, look := range views {
		cost := func(count int) int {
			f := withLapsedRequests(t, count)
			before := bytesRead(t)
			if state := look(f, count).Request; state != view.RequestLapsed {
				t.Errorf("%s shows a request as %q", name, state)
			}
			return bytesRead(t) - before
		}
		small, large := cost(100), cost(1000)
		t.Logf("%s: %d bytes, then %d", name, small, large)
		if large > 15*small {
			t.Errorf("%s: ten times the requests read %d times the bytes", name, large/small)
		}
	}
}

// withOldJobs has one job from today, behind some that were done a month ago.
func withOldJobs(t *testing.T, count int) view.Folder {
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	must(t, err)
	t.Cleanup(m.Close)
	var asker, worker strings.Builder
	for n := range count + 1 {
		when := time.Now()
		if n < count {
			when = when.Add(-30 * 24 * time.Hour).Add(time.Duration(n) * time.Second)
		}
		id, answerID := ident.FirstIDAt(when), ident.FirstIDAt(when.Add(time.Millisecond))
		stamp := when.Format(time.RFC3339)
		job := fmt.Sprintf(`"id":%q,"time":%q,"from":"ann","to":"bob","text":"job","expect_reply":true`, id, stamp)
		answer := fmt.Sprintf(`"id":%q,"time":%q,"from":"bob","to":"ann","text":"done","reply_to":%q,"thread":%[3]q,"closes":[%[3]q]`, answerID, stamp, id)
		const lines = `{"kind":"%s",%s}` + "\n" + `{"kind":"%s",%s}` + "\n"
		fmt.Fprintf(&asker, lines, "sent", job+`,"recipients":["bob"],"asked":["bob"]`, "received", answer)
		fmt.Fprintf(&worker, lines, "received", job, "sent", answer+`,"recipients":["ann"]`)
	}
	must(t, os.Mkdir(filepath.Dir(m.LogPath("ann")), 0o700))
	must(t, os.WriteFile(m.LogPath("ann"), []byte(asker.String()), 0o600))
	must(t, os.WriteFile(m.LogPath("bob"), []byte(worker.String()), 0o600))
	_, err = m.View().RequestsSince("", time.Time{}) // which makes the indexes
	must(t, err)
	return m.View()
}

func TestSinceCostsWhatItsPeriodHolds(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	since := time.Now().Add(-12 * time.Hour)
	cost := func(count int) int {
		f := withOldJobs(t, count)
		before := bytesRead(t)
		jobs, err := f.RequestsSince("", since)
		must(t, err)
		page, err := f.History(view.Query{Since: since})
		must(t, err)
		if len(jobs) != 1 || jobs[0].State != view.RequestAnswered || len(page.Entries) != 2 {
			t.Errorf("got %+v and %+v", jobs, page)
		}
		return bytesRead(t) - before
	}
	young, old := cost(600), cost(6000)
	t.Logf("%d bytes, then %d", young, old)
	if old > 2*young {
		t.Errorf("logs of ten times the age cost %d times the bytes", old/young)
	}
}

func TestARepeatedSendReadsOnlyTheEndOfABystandersLog(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	must(t, err)
	defer m.Close()
	line := fmt.Sprintf(`{"kind":"received","id":"1","from":"ann","to":"cy","text":%q}`+"\n", strings.Repeat("x", 1000))
	log := strings.Repeat(line, 8000)
	must(t, os.Mkdir(filepath.Dir(m.LogPath("cy")), 0o700))
	must(t, os.WriteFile(m.LogPath("cy"), []byte(log), 0o600))

	before := bytesRead(t)
	_, err = m.Person().Send(mesh.Draft{To: "bob", Text: "hello", Try: mesh.Try{Key: "k1", IsRepeat: true}})
	must(t, err)
	if read := bytesRead(t) - before; read > len(log)/2 {
		t.Errorf("it read %d bytes, beside a log of %d", read, len(log))
	}
}
