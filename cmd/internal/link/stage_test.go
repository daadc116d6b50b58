package link

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"earshot/mesh"
	"earshot/mesh/replica"
)

// A machine is a real folder with a real link, on virtual time and a fake server.
type machine struct {
	t    *testing.T
	name string
	mesh *mesh.Mesh
	line *fakeBroker

	cancel context.CancelFunc
	ended  chan error
}

// onStage runs a test with two machines, whose links are not yet started.
func onStage(t *testing.T, play func(t *testing.T, laptop, gpu *machine)) {
	t.Parallel()
	laptopMesh, gpuMesh := pollingMesh(t), pollingMesh(t)
	synctest.Test(t, func(t *testing.T) {
		server := newFakeServer()
		newMachine := func(name string, m *mesh.Mesh) *machine {
			t.Cleanup(m.Close)
			line := &fakeBroker{server: server, machine: name, disconnected: make(chan struct{}, 1)}
			return &machine{t: t, name: name, mesh: m, line: line}
		}
		play(t, newMachine("laptop", laptopMesh), newMachine("gpu", gpuMesh))
	})
}

// pollingMesh returns an empty mesh whose file events have been started and
// stopped for good. Virtual time stands still while a goroutine waits for them.
func pollingMesh(t *testing.T) *mesh.Mesh {
	m, err := mesh.Open(t.TempDir(), mesh.Options{})
	must(t, err)
	folder, err := m.OpenLink("any", "")
	must(t, err)
	folder.Outbox(replica.Lane{}).Close()
	m.Close()
	must(t, os.RemoveAll(m.Dir()))
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pass lets time go by, and all that was due by then happen.
func pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

func (m *machine) start() {
	folder, err := m.mesh.OpenLink(m.name, "")
	must(m.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- newLink(folder, m.line, Options{Log: zerolog.Nop(), Show: func(...string) {}}).run(ctx)
		close(ended)
	}()
	m.cancel = cancel
	m.ended = ended
	m.t.Cleanup(m.stop)
	synctest.Wait()
}

func (m *machine) stop() {
	m.cancel()
	<-m.ended
}

// linkBoth starts both links, with the agent bob on gpu.
func linkBoth(laptop, gpu *machine) {
	_, err := gpu.mesh.Register(mesh.Project{}, mesh.Request{Name: "bob"})
	must(gpu.t, err)
	laptop.start()
	gpu.start()
	pass(time.Second)
}

func (m *machine) send(text string) {
	ann, err := m.mesh.Guest("ann")
	must(m.t, err)
	defer ann.Close()
	_, err = ann.Send(mesh.Draft{To: "bob@gpu", Text: text})
	must(m.t, err)
}

func (m *machine) mailCount() int {
	log, _ := os.ReadFile(m.mesh.LogPath("bob"))
	return strings.Count(string(log), `"kind":"received"`)
}

func (m *machine) sees(other *machine) bool {
	return slices.ContainsFunc(m.mesh.LinkStatus().Machines, func(far replica.Machine) bool {
		return far.Name == other.name && far.Online
	})
}

// gaps returns the spans between moments, in whole seconds.
func gaps(moments []time.Duration) (seconds []int) {
	for i := 1; i < len(moments); i++ {
		seconds = append(seconds, int((moments[i] - moments[i-1]).Round(time.Second).Seconds()))
	}
	return seconds
}
