package grok

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

func TestABellThatGroksClientLosesIsRungAgain(t *testing.T) {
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
		if err := request(io.Discard, strings.NewReader(said), "s1", promptMethod, "{}", func() {}); !errors.Is(err, want) {
			t.Errorf("%s gave %v", said, err)
		}
	}
}

func TestTheWaitForATerminalEndsWithItsContext(t *testing.T) {
	t.Setenv("GROK_HOME", t.TempDir())
	t.Setenv(sessionVariable, "s1")
	parentArgs := host.ParentArgs
	t.Cleanup(func() { host.ParentArgs = parentArgs })
	host.ParentArgs = func() []string { return nil } // `go test -p` would pass for a one-shot run
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if isInteractive(ctx) || time.Since(began) != time.Second {
			t.Errorf("it found a terminal, or gave up after %v", time.Since(began))
		}
	})
}
