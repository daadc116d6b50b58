//go:build full

package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// BenchmarkContext counts the bytes that a model reads before its first message.
func BenchmarkContext(b *testing.B) {
	const goal = 7500
	instructions, tools, join := contextCost(testenv.New(b).With("EARSHOT_AUTO_NAME=1"))
	total := instructions + tools + join
	fmt.Printf("%-44s %d bytes: instructions %d, tools/list %d, join %d, goal %d: %s\n",
		"a model's context after setup", total, instructions, tools, join, goal, verdict(total <= goal))
	instructions, tools, join = contextCost(testenv.New(b))
	fmt.Printf("  %-42s %d bytes\n", "registered by hand", instructions+tools+join)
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
