//go:build nats || full

package linked

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

// A linkedMachine is a folder with its running link.
type linkedMachine struct {
	*testenv.Env
	link *testenv.Daemon
}

func linkMachine(t *testing.T, server *testenv.NATS, name string) linkedMachine {
	t.Helper()
	return linkIn(testenv.New(t), server.URL(), "--machine", name)
}

func linkIn(e *testenv.Env, args ...string) linkedMachine {
	e.T.Helper()
	return linkedMachine{Env: e, link: e.Link(args...)}
}

func linkTwo(t *testing.T) (server *testenv.NATS, laptop, gpu linkedMachine) {
	t.Helper()
	server = testenv.New(t).NATS("")
	return server, linkMachine(t, server, "laptop"), linkMachine(t, server, "gpu")
}

func (m linkedMachine) sees(name string, holds func(view.Agent) bool) {
	m.T.Helper()
	testenv.Eventually(m.T, name+" is on the roster as expected", func() bool {
		agent := m.JSON("agents").Agent(name)
		return agent.Name != "" && holds(agent)
	})
}

func (m linkedMachine) seesOnline(names ...string) {
	m.T.Helper()
	for _, name := range names {
		m.sees(name, func(agent view.Agent) bool { return agent.Online })
	}
}

func (m linkedMachine) status() replica.LinkStatus {
	var checkup struct{ Link replica.LinkStatus }
	testenv.Must(m.T, json.Unmarshal([]byte(m.Run("check", "--json")), &checkup))
	return checkup.Link
}

func (m linkedMachine) owesNothing() {
	m.T.Helper()
	testenv.Eventually(m.T, "nothing is owed", func() bool {
		return !slices.ContainsFunc(m.status().Machines, func(far replica.Machine) bool { return far.Owed > 0 })
	})
}

func awaitMail(t *testing.T, agent *testenv.Client, want ...string) {
	t.Helper()
	var got []string
	testenv.Eventually(t, "the mail arrives", func() bool {
		got = append(got, agent.Call("messages", testenv.Args{"wait": 1}).Texts()...)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// knows registers an agent on another machine, and waits until this one has heard of it.
func (m linkedMachine) knows(name string, on linkedMachine) {
	m.T.Helper()
	on.Run("register", name)
	m.sees(name+"@"+on.status().Machine, func(view.Agent) bool { return true })
}

// holds waits until an agent's log has exactly these texts as mail. It marks nothing as read.
func (m linkedMachine) holds(name string, want ...string) {
	m.T.Helper()
	var got []string
	testenv.Eventually(m.T, "the mail for "+name+" arrives", func() bool {
		got = nil
		for line := range strings.Lines(contentOf(m.Log(name))) {
			var record struct{ Kind, Text string }
			if json.Unmarshal([]byte(line), &record) == nil && record.Kind == "received" {
				got = append(got, record.Text)
			}
		}
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		m.T.Fatalf("%s has %.20q, want %.20q", name, got, want)
	}
}
