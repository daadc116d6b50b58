//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestAModelsContextStaysSmall(t *testing.T) {
	t.Parallel()
	instructions, tools, join := contextCost(testenv.New(t).With("EARSHOT_AUTO_NAME=1"))
	total := instructions + tools + join
	t.Logf("after setup, %d bytes: instructions %d, tools/list %d, join %d", total, instructions, tools, join)
	if total > 8000 {
		t.Error("that is over 8,000")
	}
	instructions, tools, join = contextCost(testenv.New(t))
	t.Logf("registered by hand, %d bytes", instructions+tools+join)
}

// contextCost has an agent join five live ones and 40 that have left.
func contextCost(e *testenv.Env) (instructions, tools, join int) {
	const about = "reviews Go code and writes tests for the billing service"
	m, err := mesh.Open(e.Dir, mesh.Options{})
	testenv.Must(e.T, err)
	e.Cleanup(m.Close)
	for i := range 45 {
		session := m.NewSession(mesh.Identity{CLI: "claude", Cwd: "/home/user/src/shop", Project: mesh.Project{Name: "shop"}})
		testenv.Must(e.T, session.Join(mesh.Request{Name: fmt.Sprint("claude-shop-", i), About: about}))
		session.Observe(mesh.Sign{Kind: mesh.SessionStarted})
		if i < 5 {
			e.Cleanup(session.Close)
		} else {
			session.Close()
		}
	}
	client := e.Connect(testenv.Peer{Protocol: testenv.Stateless}, e.Command("mcp"))
	var hello struct{ Instructions string }
	testenv.Must(e.T, json.Unmarshal(client.Request("server/discover", nil).Await().Result, &hello))
	listed := client.Request("tools/list", nil).Await()
	joined := client.Call("join", testenv.Args{"name": "reviewer", "about": about})
	return len(hello.Instructions), len(listed.Result), len(joined.Text)
}
