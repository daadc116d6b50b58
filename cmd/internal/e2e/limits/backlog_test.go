//go:build linux && full

package limits

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func TestMoreMailThanFitsInMemoryIsStreamed(t *testing.T) {
	const messages = 200
	e := testenv.New(t)
	ann := e.Agent("ann")
	for range messages {
		ann.Send("bob", strings.Repeat("word ", mesh.MaxText/5))
	}
	for _, line := range []string{"history --limit 200", "history --limit 200 --json", "messages --as bob --peek", "messages --as bob --json"} {
		var printed byteCounter
		command := capped(e, strings.Fields(line)...)
		command.Stdout = &printed
		if err := command.Run(); err != nil || printed < messages*(mesh.MaxText-5) {
			t.Errorf("%s printed %d bytes: %v", line, printed, err)
		}
	}
	if unread := e.JSON("agents").Agent("bob").Unread; unread != 0 {
		t.Errorf("%d are still unread", unread)
	}
}
