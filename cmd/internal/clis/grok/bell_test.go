package grok

import (
	"errors"
	"io"
	"strings"
	"testing"

	"earshot/mesh"
)

func TestABellThatGroksClientLosesIsRungAgain(t *testing.T) {
	t.Setenv(sessionVariable, "s1")
	const (
		initialized = `{"id":1,"result":{}}`
		reconnected = `{"method":"x.ai/leader_reconnected","params":{}}`
		inQueue     = `{"method":"_x.ai/queue/changed","params":{"sessionId":"s1"}}`
		turnEnded   = `{"id":2,"result":{}}`
	)
	for said, want := range map[string]error{
		initialized + reconnected:                       mesh.ErrBusy,
		initialized + inQueue + reconnected + turnEnded: nil,
	} {
		if err := converse(io.Discard, strings.NewReader(said), "bell", func() {}); !errors.Is(err, want) {
			t.Errorf("%s gave %v", said, err)
		}
	}
}
