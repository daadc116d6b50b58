//go:build full

package bench

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/replica"
)

// bareJetStream is the least that a delivery could cost: a synced append, a publish, its consumption and another synced append.
func bareJetStream(b *testing.B, server *testenv.NATS, from, to *testenv.Env) func() {
	connect := func() jetstream.JetStream {
		conn, err := nats.Connect(server.URL())
		testenv.Must(b, err)
		b.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		testenv.Must(b, err)
		return js
	}
	publisher, subscriber := connect(), connect()
	stream, err := subscriber.CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare", Retention: jetstream.WorkQueuePolicy})
	testenv.Must(b, err)
	consumer, err := stream.CreateConsumer(b.Context(), jetstream.ConsumerConfig{Durable: "bare"})
	testenv.Must(b, err)
	incoming, err := consumer.Messages()
	testenv.Must(b, err)
	b.Cleanup(incoming.Stop)
	storeHere, storeThere, line := syncedAppend(from), syncedAppend(to), []byte(received(0, "ann", "bob"))
	return func() {
		storeHere()
		_, err := publisher.PublishAsync("bare", line)
		testenv.Must(b, err)
		msg, err := incoming.Next()
		testenv.Must(b, err)
		storeThere()
		testenv.Must(b, msg.Ack())
	}
}

func BenchmarkLinkDelivery(b *testing.B) {
	laptop, gpu := world(b), world(b)
	server := laptop.NATS("")
	laptop.Link(server.URL(), "--machine", "laptop")
	gpu.Link(server.URL(), "--machine", "gpu")
	ann, bob := laptop.Agent("ann"), gpu.Agent("bob")
	settled(laptop, 2)
	settled(gpu, 2)
	bare := bareJetStream(b, server, laptop, gpu)
	measured, base := waits(b, ann, bob, "bob@gpu", func() time.Duration { return timed(bare) })
	compare("send, until a wait across the link returns", measured, "bare JetStream and two synced appends", base, 3)
}

// Panes are off here: each folder would have a hundred.
func BenchmarkLinkTwentyFolders(b *testing.B) {
	const folders, agentsEach, messagesEach, idleSpan = 20, 5, 500, 15 * time.Second
	server := testenv.New(b).NATS("")
	var meshes []*mesh.Mesh
	var links []int
	for i := range folders {
		e := testenv.New(b)
		m, err := mesh.Open(e.Dir, mesh.Options{})
		testenv.Must(b, err)
		b.Cleanup(m.Close)
		for j := range agentsEach {
			session := m.NewSession(mesh.Identity{})
			testenv.Must(b, session.Join(mesh.Request{Name: fmt.Sprint("agent-", j), About: "reviews Go code"}))
			b.Cleanup(session.Close)
		}
		meshes, links = append(meshes, m), append(links, e.Link(server.URL(), "--machine", fmt.Sprint("m", i)).Cmd.Process.Pid)
	}
	for _, m := range meshes {
		testenv.Eventually(b, "everyone is online", func() bool { return len(m.View().Online()) == folders*agentsEach })
	}
	spent := func(pids ...int) (total time.Duration) {
		for _, pid := range pids {
			total += processorTime(b, pid)
		}
		return total
	}
	exchange := func(each int) {
		var all sync.WaitGroup
		for i, m := range meshes {
			all.Go(func() {
				sender, _ := m.Guest("agent-0")
				for n := range each {
					if _, err := sender.Send(mesh.Draft{To: fmt.Sprintf("agent-0@m%d", (i+1+n%(folders-1))%folders), Text: text}); err != nil {
						b.Error(err)
					}
				}
			})
		}
		all.Wait()
		for _, m := range meshes {
			testenv.Eventually(b, "nothing is owed", func() bool {
				return !slices.ContainsFunc(m.LinkStatus().Machines, func(far replica.Machine) bool { return far.Owed > 0 })
			})
		}
	}
	exchange(folders - 1) // opens every lane

	before := spent(links...)
	time.Sleep(idleSpan)
	idle, resident := 100*float64(spent(links...)-before)/folders/float64(idleSpan), megabytes(b, links[0], "VmRSS")

	const total = folders * messagesEach
	byLinks, byServer := spent(links...), spent(server.Cmd.Process.Pid)
	took := timed(func() { exchange(messagesEach) })
	each := func(span time.Duration) float64 { return span.Seconds() * 1000 / total }
	fmt.Printf("%-44s %.0f a second until all are confirmed; processor time for each: links %.2f ms, server %.2f ms\n",
		"10,000 messages among 20 linked folders", total/took.Seconds(), each(spent(links...)-byLinks), each(spent(server.Cmd.Process.Pid)-byServer))
	fmt.Printf("%-44s %.1f MB resident   %.2f%% of a core\n", "an idle link among 20 folders of 5 agents", resident, idle)
}
