//go:build nats || full

package linked

import (
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestLinkAlertsThePersonOnceAndCarriesOnPastARedaction(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.NATS("")
	e = e.With("EARSHOT_NOTIFY=" + e.StandIn("notify", "cat >>alerts"))
	laptop, gpu := linkIn(e, server.URL(), "--machine", "laptop"), linkMachine(t, server, "gpu")
	gpu.knows("lead", laptop)
	alerts := func() string { return contentOf(filepath.Join(laptop.Home, "alerts")) }

	id := gpu.JSON("send", "--as", "bob", "human@laptop", "the key is hunter2").ID
	laptop.holds("human", "the key is hunter2")
	testenv.Eventually(t, "the alert has come", func() bool { return alerts() != "" })
	gpu.Run("redact", id)
	laptop.Run("redact", id)
	gpu.Run("send", "--as", "bob", "human@laptop", "after")
	laptop.holds("human", "[redacted]        ", "after")
	gpu.owesNothing()

	testenv.Eventually(t, "both alerts have come", func() bool { return strings.Count(alerts(), "\n") >= 2 && !laptop.Runs("notify-once") })
	expectTexts(t, alerts(), `{"kind":"message","from":"bob@gpu","text":"the key is hunter2","id":"`+id+`"}`, `"after"`)
	if strings.Count(alerts(), "\n") != 2 {
		t.Error(alerts())
	}
}
