//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// wantLinear fails if ten times the job reads over twenty times the bytes. Past 1,000 unread, each message costs a little more.
func wantLinear(t *testing.T, size int, bytesFor func(size int) int) {
	t.Helper()
	small, large := bytesFor(size), bytesFor(10*size)
	t.Logf("%d bytes, then %d", small, large)
	if large > 20*small {
		t.Errorf("ten times the job read %d times the bytes", large/small)
	}
}

// putOldRequests gives bob requests from long ago. Of each ten he answered one, and ann withdrew one.
func putOldRequests(t *testing.T, e *testenv.Env, count int) {
	var requests, closings strings.Builder
	for n := range count {
		requests.WriteString(strings.Replace(backlogLine("bob", n, "a job"), "}", `,"expect_reply":true}`, 1))
		about := fmt.Sprintf(`"id":%q,"time":"2025-01-02T00:00:00Z","text":"over","reply_to":%[2]q,"thread":%[2]q`, backlogID(count+n), backlogID(n))
		switch n % 10 {
		case 0:
			fmt.Fprintf(&closings, `{"kind":"sent",%s,"from":"bob","to":"ann","recipients":["ann"]}`+"\n", about)
		case 1:
			fmt.Fprintf(&closings, `{"kind":"received",%s,"from":"ann","to":"bob","notice":"withdrawn"}`+"\n", about)
		}
	}
	putFile(t, e.Log("bob"), requests.String()+closings.String())
}

func TestViewsAreLinearInLapsedRequests(t *testing.T) {
	t.Parallel()
	for command, showsStates := range map[string]bool{"messages --as bob": true, "history bob --limit 10000": true, "agents": false, "requests --json": false} {
		t.Run(command, func(t *testing.T) {
			wantLinear(t, 500, func(count int) int {
				e := testenv.New(t)
				putOldRequests(t, e, count)
				printed, read := printsAndReads(t, e, strings.Fields(command)...)
				if showsStates {
					wantEqual(t, "the lapsed", strings.Count(printed, "request: lapsed"), count/10*8)
					wantEqual(t, "the answered", strings.Count(printed, "request: answered"), count/10)
					wantEqual(t, "the withdrawn", strings.Count(printed, "request: withdrawn"), count/10)
				}
				return read
			})
		})
	}
}

func TestForgettingIsLinearInTheNamesThatWereGivenOut(t *testing.T) {
	t.Parallel()
	wantLinear(t, 100, func(count int) int {
		e := testenv.New(t)
		var namings strings.Builder
		for n := range count {
			name := fmt.Sprint("agent", n)
			putFile(t, e.Log(name), backlogLine(name, n, "hello"))
			fmt.Fprintf(&namings, `{"kind":"name","name":%q,"time":%q,"cli":"codex","cwd":"/home/ann/shop"}`+"\n", name, time.Now().Format(time.RFC3339))
		}
		putFile(t, e.Log("_names"), namings.String())
		_, read := printsAndReads(t, e, "forget", "--offline", "--force")
		wantEqual(t, "the forgotten", strings.Count(contentOf(e.Log("_names")), `"forgotten":true`), count)
		return read
	})
}
