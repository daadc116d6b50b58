//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"earshot/cmd/internal/testenv"
)

// backlogID is the id of a message that was sent n seconds into 2025.
func backlogID(n int) string {
	sent := time.Date(2025, 1, 1, 0, 0, n, 0, time.UTC)
	return ulid.MustNew(ulid.Timestamp(sent), nil).String()
}

func backlogLine(to string, n int, text string) string {
	return fmt.Sprintf(`{"kind":"received","id":%q,"time":"2025-01-01T00:00:00Z","from":"ann","to":%q,"text":%q}`+"\n", backlogID(n), to, text)
}

// interleaved lists 0 to count-1 as two machines' backlogs arrive: all of one's, then all of the other's.
func interleaved(count int) (order []int) {
	for _, first := range []int{0, 1} {
		for n := first; n < count; n += 2 {
			order = append(order, n)
		}
	}
	return order
}

func putBacklog(t *testing.T, e *testenv.Env, name string, order []int) {
	var log strings.Builder
	for _, n := range order {
		log.WriteString(backlogLine(name, n, strconv.Itoa(n)))
	}
	putFile(t, e.Log(name), log.String())
}

// bytesRead runs a command to its end, and returns its output and how much it read from files.
func bytesRead(t *testing.T, e *testenv.Env, args ...string) (result testenv.Result, read int) {
	t.Helper()
	printed, read := printsAndReads(t, e, append([]string{"--json"}, args...)...)
	testenv.Must(t, json.Unmarshal([]byte(printed), &result))
	return result, read
}

func printsAndReads(t *testing.T, e *testenv.Env, args ...string) (printed string, read int) {
	t.Helper()
	// A shell's counters take in those of the children that it has waited for.
	script := `"$0" "$@" && cat /proc/$$/io >&2`
	outcome := e.Finish(e.Program("/bin/sh", append([]string{"-c", script, testenv.Binary}, args...)...))
	wantEqual(t, "the exit code", outcome.Code, 0)
	_, err := fmt.Sscanf(outcome.Stderr, "rchar: %d", &read)
	testenv.Must(t, err)
	return outcome.Stdout, read
}

func TestABacklogIsReadInAFewPassesWhateverItsOrder(t *testing.T) {
	t.Parallel()
	const count = 8000
	order := interleaved(count)
	e := testenv.New(t)
	putBacklog(t, e, "bob", order)
	size := len(contentOf(e.Log("bob")))
	within := func(passes int, args ...string) testenv.Result {
		t.Helper()
		result, read := bytesRead(t, e, args...)
		if read > passes*size {
			t.Errorf("%.40q read the log %d times over", args, read/size)
		}
		return result
	}

	acked := []string{"ack", "--as", "bob"}
	for _, n := range order[count-900:] {
		acked = append(acked, backlogID(n))
	}
	within(40, acked...)
	wantEqual(t, "the entries", len(within(400, "history", "--limit", "3000").History), 3000)
	fetched := within(10, "messages", "--as", "bob")
	wantEqual(t, "the messages", len(fetched.Messages), count-900)
	for i, message := range fetched.Messages {
		wantEqual(t, "a message's text", message.Text, strconv.Itoa(order[i]))
	}
	wantTexts(t, e.JSON("messages", "--as", "bob"))
}

func TestMarksStayShortWhenEverySecondMessageIsRead(t *testing.T) {
	t.Parallel()
	const count = 600
	e := testenv.New(t)
	order := make([]int, count)
	for n := range order {
		order[n] = n
	}
	putBacklog(t, e, "human", order)
	before := len(contentOf(e.Log("human")))
	// This tool set lets no mail ride on its results, so only the acks mark any.
	acker := e.Connect(testenv.Peer{}, e.Command("mcp", "--tools", "hardline"))
	var unread []string
	for n := 0; n < count; n += 2 {
		unread = append(unread, strconv.Itoa(n))
		acker.Call("ack", testenv.Args{"message_id": backlogID(n + 1)})
	}
	if added := len(contentOf(e.Log("human"))) - before; added > count/2*250 {
		t.Errorf("%d acks added %d bytes", count/2, added)
	}
	wantTexts(t, e.JSON("messages", "--as", "human"), unread...)
}

func TestALongBacklogIsPrintedInBatches(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	var log strings.Builder
	var texts []string
	for n := range 7 {
		texts = append(texts, strings.Repeat(strconv.Itoa(n), 900_000))
		log.WriteString(backlogLine("bob", n, texts[n]))
	}
	putFile(t, e.Log("bob"), log.String())
	wantTexts(t, e.JSON("messages", "--as", "bob", "--peek"), texts...)
	limited := e.JSON("messages", "--as", "bob", "--limit", "5")
	wantTexts(t, limited, texts[:5]...)
	wantEqual(t, "what remains", limited.Remaining, 2)
	wantTexts(t, e.JSON("messages", "--as", "bob"), texts[5:]...)
}

func TestHistoryNeedsNoDescriptorOrCursorRoomForEachLog(t *testing.T) {
	t.Parallel()
	const logs = 400
	e := testenv.New(t)
	for n := range logs {
		name := fmt.Sprint("agent", n)
		// The junk puts each message far from its log's end, where a cursor would like an offset.
		putFile(t, e.Log(name), backlogLine(name, n, strconv.Itoa(n))+strings.Repeat("#", 70_000)+"\n")
	}
	seen, before := 0, ""
	for {
		outcome := e.Finish(e.Program("/bin/sh", "-c", `ulimit -n 128 && exec "$0" history --json --limit 150 --before "$1"`, testenv.Binary, before))
		var page testenv.Result
		if err := json.Unmarshal([]byte(outcome.Stdout), &page); err != nil || len(page.NextBefore) > 1500 {
			t.Fatalf("history printed %.200s%s and a cursor of %d bytes", outcome.Stdout, outcome.Stderr, len(page.NextBefore))
		}
		for _, entry := range page.History {
			seen++
			wantEqual(t, "the next entry", entry.Text, strconv.Itoa(logs-seen))
		}
		before = page.NextBefore
		if before == "" {
			break
		}
	}
	wantEqual(t, "the entries", seen, logs)
}
