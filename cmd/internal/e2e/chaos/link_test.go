//go:build full

// Package chaos tries the link with failing servers, clusters and very slow lines.
package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/replica"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const total = 10_000

var agents = []string{"ann", "bob"}

type machine struct {
	*testenv.Env
	name string
	mesh *mesh.Mesh
	link *testenv.Daemon
}

type world struct {
	*testing.T
	servers  []*testenv.NATS
	machines []*machine

	mu   sync.Mutex
	sent map[route][]string // ids, in order
}

type route struct{ from, to string }

func newWorld(t *testing.T, nodes int) *world {
	w := &world{T: t, sent: map[route][]string{}}
	if nodes == 1 {
		w.servers = []*testenv.NATS{testenv.New(t).NATS("")}
	} else {
		w.servers = testenv.New(t).Cluster(nodes, "", "")
	}
	for _, name := range []string{"laptop", "build", "gpu"} {
		m := &machine{Env: testenv.New(t), name: name}
		var err error
		m.mesh, err = mesh.Open(m.Dir, mesh.Options{})
		testenv.Must(t, err)
		t.Cleanup(m.mesh.Close)
		for _, agent := range agents {
			m.Run("register", agent)
		}
		m.link = m.Link(w.url(), "--machine", name)
		w.machines = append(w.machines, m)
	}
	for _, m := range w.machines {
		testenv.Eventually(t, "all agents are known", func() bool { return len(m.JSON("agents").Agents) == 6 })
	}
	return w
}

func (w *world) url() string {
	var urls []string
	for _, server := range w.servers {
		urls = append(urls, server.URL())
	}
	return strings.Join(urls, ",")
}

// talk has every agent send to remote ones until count messages are stored and the fault is over.
func (w *world) talk(count int, fault func()) {
	over := make(chan struct{})
	var talkers sync.WaitGroup
	for i, m := range w.machines {
		for j, agent := range agents {
			share := (count + i*len(agents) + j) / (len(agents) * len(w.machines))
			talkers.Go(func() {
				for n := range share {
					if n == share*3/4 {
						<-over // keep some for the recovery
					}
					w.sendOne(i, m, agent)
					time.Sleep(rand.N(20 * time.Millisecond))
				}
			})
		}
	}
	defer talkers.Wait()
	defer close(over)
	time.Sleep(300 * time.Millisecond)
	fault()
}

func (w *world) sendOne(at int, m *machine, agent string) {
	far := w.machines[(at+1+rand.N(2))%3].name
	to := agents[rand.N(2)] + "@" + far
	text := "a line of work"
	switch n := rand.N(500); {
	case n == 0:
		text = strings.Repeat("large ", mesh.MaxText/6)
	case n < 50:
		to = "ann@" + far + ", bob@" + far
	}
	session, _ := m.mesh.Guest(agent)
	receipt, err := session.Send(mesh.Draft{To: to, Text: text})
	if err != nil {
		w.Error(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range receipt.Stored() {
		r := route{from: agent + "@" + m.name, to: name}
		w.sent[r] = append(w.sent[r], receipt.ID)
	}
}

func (w *world) killLinks() {
	for range 12 {
		m := w.machines[rand.N(3)]
		m.link.Kill()
		if rand.N(3) == 0 {
			_ = os.RemoveAll(filepath.Join(m.Dir, "agents")) // the senders may be writing there
		}
		m.link = m.Daemon(m.Command("link", w.url()))
		time.Sleep(rand.N(300 * time.Millisecond))
	}
}

// restart kills servers and starts them again, with or without their stores.
func (w *world) restart(emptied bool, servers ...*testenv.NATS) {
	for _, server := range servers {
		server.Kill()
	}
	for _, server := range servers {
		if emptied {
			testenv.Must(w, os.RemoveAll(server.Store))
		}
		server.Start()
	}
}

// forgetAccepted loses mail that the server has acknowledged and nobody has fetched.
func (w *world) forgetAccepted() {
	m := w.machines[rand.N(3)]
	m.link.Kill()
	time.Sleep(500 * time.Millisecond)
	w.restart(true, w.servers...)
	m.link = m.Daemon(m.Command("link", w.url()))
}

func (w *world) leader() (leader *testenv.NATS) {
	conn, err := nats.Connect(w.url())
	testenv.Must(w, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	testenv.Must(w, err)
	testenv.Eventually(w, "the stream has a leader and three current copies", func() bool {
		stream, err := js.Stream(w.Context(), "earshot-default")
		if err != nil {
			return false
		}
		cluster := stream.CachedInfo().Cluster
		var node int
		_, err = fmt.Sscanf(cluster.Leader, "n%d", &node)
		leader = w.servers[node]
		return err == nil && len(cluster.Replicas) == 2 && cluster.Replicas[0].Current && cluster.Replicas[1].Current
	})
	return leader
}

// settle waits until nothing is owed, and then compares the logs with what was sent.
func (w *world) settle(after string) {
	began := time.Now()
	for _, m := range w.machines {
		testenv.Eventually(w, m.name+" owes nothing after "+after, func() bool {
			return !slices.ContainsFunc(m.mesh.LinkStatus().Machines, func(far replica.Machine) bool { return far.Owed > 0 })
		})
	}
	w.Logf("settled %.1f s after %s", time.Since(began).Seconds(), after)
	arrived := map[route][]string{}
	for _, m := range w.machines {
		for _, agent := range agents {
			content, err := os.ReadFile(m.Log(agent))
			testenv.Must(w, err)
			for line := range strings.Lines(string(content)) {
				var r struct{ Kind, ID, From string }
				if json.Unmarshal([]byte(line), &r) == nil && r.Kind == "received" {
					by := route{from: r.From, to: agent + "@" + m.name}
					arrived[by] = append(arrived[by], r.ID)
				}
			}
		}
	}
	for r, ids := range w.sent {
		if !slices.Equal(arrived[r], ids) || len(arrived) != len(w.sent) {
			w.Fatalf("after %s, %v got %d of %d messages, or others, or in another order", after, r, len(arrived[r]), len(ids))
		}
	}
}

type fault struct {
	name   string
	strike func()
}

func (w *world) endure(faults ...fault) {
	for _, f := range faults {
		w.talk(total/len(faults), f.strike)
		w.settle(f.name)
	}
	distinct := map[string]bool{}
	for _, ids := range w.sent {
		for _, id := range ids {
			distinct[id] = true
		}
	}
	if len(distinct) != total {
		w.Errorf("%d messages were sent", len(distinct))
	}
}

func TestTenThousandMessagesThroughOneFailingServer(t *testing.T) {
	w := newWorld(t, 1)
	w.endure(
		fault{name: "killed links", strike: w.killLinks},
		fault{name: "a restart", strike: func() { w.restart(false, w.servers...) }},
		fault{name: "an empty store", strike: w.forgetAccepted},
		fault{name: "a restart amid killed links", strike: func() {
			w.restart(false, w.servers...)
			w.killLinks()
		}},
		fault{name: "an empty store amid killed links", strike: func() {
			w.killLinks()
			w.restart(true, w.servers...)
		}},
	)
}

func TestTenThousandMessagesThroughAFailingCluster(t *testing.T) {
	w := newWorld(t, 3)
	var lost *testenv.NATS
	w.endure(
		fault{name: "killed links", strike: w.killLinks},
		fault{name: "the loss of the leader", strike: func() {
			lost = w.leader()
			lost.Kill()
		}},
		fault{name: "its return, and the next leader's restart", strike: func() {
			lost.Start()
			w.restart(false, w.leader())
		}},
		fault{name: "a restart of all servers", strike: func() { w.restart(false, w.servers...) }},
		fault{name: "empty stores", strike: w.forgetAccepted},
	)
}

func TestTheLargestPossibleLineCrosses(t *testing.T) {
	w := newWorld(t, 1)
	text := strings.Repeat("\x01", mesh.MaxText) // six bytes each as JSON
	ann, _ := w.machines[0].mesh.Guest("ann")
	_, err := ann.Send(mesh.Draft{To: "bob@gpu", Text: text})
	testenv.Must(t, err)
	if got := w.machines[2].JSON("messages", "--as", "bob", "--wait", "100").Texts(); !slices.Equal(got, []string{text}) {
		t.Errorf("%d messages arrived, or not the same one", len(got))
	}
}

func TestASilentLinkGoesOfflineAndLosesItsName(t *testing.T) {
	w := newWorld(t, 1)
	laptop, gpu := w.machines[0], w.machines[2]
	gpu.Agent("cy")
	online := func() bool { return laptop.JSON("agents").Agent("cy@gpu").Online }
	testenv.Eventually(t, "cy is online", online)
	gpu.link.Kill()
	testenv.Eventually(t, "cy is offline", func() bool { return !online() })

	// A beacon from a process on another host, of which nothing can be proved.
	conn, err := nats.Connect(w.url())
	testenv.Must(t, err)
	defer conn.Close()
	beat := func() {
		_, err := conn.Request("$KV.earshot-default.gpu", []byte(`{"link":"other","process":{"pid":7,"scope":"elsewhere"}}`), time.Minute)
		testenv.Must(t, err)
	}
	beat()
	second := gpu.Daemon(gpu.Command("link", w.url()))
	testenv.Eventually(t, "a holder that beats keeps its name", func() bool {
		beat()
		return strings.Contains(second.Said(), "another link is running")
	})
	second.Kill()
	began := time.Now()
	gpu.Link(w.url())
	t.Logf("took over after %.1f s", time.Since(began).Seconds())
	testenv.Eventually(t, "cy is online again", online)
}
