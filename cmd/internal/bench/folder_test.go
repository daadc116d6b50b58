//go:build full

package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"earshot/cmd/internal/testenv"
)

// Old messages are written straight into the logs, one a second since this time.
var longAgo = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func oldID(n int) string {
	return ulid.MustNew(ulid.Timestamp(longAgo.Add(time.Duration(n)*time.Second)), nil).String()
}

func fields(n int, from, to string) string {
	return fmt.Sprintf(`"id":"%s","time":"%s","from":"%s","to":"%s","text":"%s#%d."`,
		oldID(n), longAgo.Add(time.Duration(n)*time.Second).Format(time.RFC3339), from, to, text, n)
}

func received(n int, from, to string) string {
	return `{"kind":"received",` + fields(n, from, to) + "}\n"
}

type logWriter struct {
	*bufio.Writer
	file *os.File
	size int
}

func newLog(e *testenv.Env, name string) *logWriter {
	testenv.Must(e.T, os.MkdirAll(filepath.Dir(e.Log(name)), 0o700))
	file, err := os.Create(e.Log(name))
	testenv.Must(e.T, err)
	log := &logWriter{Writer: bufio.NewWriterSize(file, 1<<20), file: file}
	log.add(`{"kind":"log","v":1,"log_id":"` + name + `"}` + "\n")
	return log
}

func (w *logWriter) add(line string) (offset int) {
	offset = w.size
	w.size += len(line)
	_, _ = w.WriteString(line) // finish reports a failure
	return offset
}

func (w *logWriter) finish(e *testenv.Env) {
	testenv.Must(e.T, w.Flush())
	testenv.Must(e.T, w.file.Sync())
	testenv.Must(e.T, w.file.Close())
}

// converse gives ann and bob a past in which they took turns and read everything.
func converse(e *testenv.Env, messages int) *testenv.Env {
	names, logs := []string{"ann", "bob"}, []*logWriter{newLog(e, "ann"), newLog(e, "bob")}
	for n := range messages {
		from, to := n%2, 1-n%2
		offset := logs[to].add(received(n, names[from], names[to]))
		logs[from].add(fmt.Sprintf(`{"kind":"sent",%s,"recipients":["%s"]}`+"\n", fields(n, names[from], names[to]), names[to]))
		logs[to].add(fmt.Sprintf(`{"kind":"read","through":"%s","offset":%d,"last":true}`+"\n", oldID(n), offset))
	}
	logs[0].finish(e)
	logs[1].finish(e)
	return e
}

// queue leaves bob unread mail.
func queue(e *testenv.Env, messages int) *testenv.Env { return queueOf(e, inOrder(messages)) }

func queueOf(e *testenv.Env, order []int) *testenv.Env {
	log := newLog(e, "bob")
	for _, n := range order {
		log.add(received(n, "ann", "bob"))
	}
	log.finish(e)
	return e
}

func inOrder(messages int) []int {
	order := make([]int, messages)
	for n := range order {
		order[n] = n
	}
	return order
}

// interleaved is the order of two machines' backlogs that arrive one after the other.
func interleaved(messages int) []int {
	order := inOrder(messages)
	slices.SortStableFunc(order, func(a, b int) int { return a%2 - b%2 })
	return order
}
