//go:build nats || full

package linked

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"earshot/cmd/internal/testenv"
)

// megabytes returns three different texts of a megabyte each.
func megabytes() []string {
	return []string{strings.Repeat("a", 1e6), strings.Repeat("b", 1e6), strings.Repeat("c", 1e6)}
}

// limitedAccount lets everyone into one account with the given limits.
func limitedAccount(limits string) string {
	return fmt.Sprintf("accounts { hosted { jetstream { %s }, users: [{ user: me, password: sesame }] } }\nno_auth_user: me", limits)
}

func TestLinkDrainsAFullStore(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string]struct{ store, account string }{
		"server": {store: "max_file_store: 2MB"},
		"stream": {account: limitedAccount("max_file: 1MB, max_bytes_required: true")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.New(t).NATSWithStore(limits.store, limits.account)
			laptop, gpu := linkMachine(t, server, "laptop"), linkMachine(t, server, "gpu")
			laptop.knows("bob", gpu)
			gpu.link.Interrupt()
			for _, text := range megabytes() {
				laptop.SendText("bob", text)
			}
			testenv.Eventually(t, "the store is full", func() bool { return strings.Contains(laptop.link.Said(), "cannot send") })

			// The machine that is away must not stop the others.
			crossOnce(t, laptop, linkMachine(t, server, "build"), "meanwhile")

			gpu.Link(server.URL())
			gpu.holds("bob", megabytes()...)
			laptop.owesNothing()
		})
	}
}

// Here the sender dies before it can make room, so the receiver cannot even write its beacon.
func TestLinkStartsOnAFullStore(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).NATSWithStore("max_file_store: 2MB", "")
	laptop, gpu := linkMachine(t, server, "laptop"), linkMachine(t, server, "gpu")
	laptop.knows("bob", gpu)
	gpu.link.Interrupt()
	laptop.Run("send", "bob", "stored")
	awaitStored(t, server, "earshot.default.gpu.laptop.*")
	laptop.link.Kill()
	js := jetStreamOf(t, server.URL())
	filler := []byte(`{"v":1}` + strings.Repeat(" ", 200_000))
	testenv.Eventually(t, "the store is full", func() bool {
		_, err := js.Publish(t.Context(), "earshot.default.gpu.laptop.notes", filler)
		return err != nil
	})

	gpu.Link(server.URL())
	gpu.holds("bob", "stored")
	laptop.Link(server.URL())
	laptop.owesNothing()
}

func TestLinkFitsIntoAnAccountThatWantsSizes(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string]struct{ store, account string }{
		"a limit for the account": {account: "max_file: 50MB"},
		"a limit for each stream": {account: "max_file: 1GB, disk_max_stream_bytes: 1MB"},
		"a small server":          {account: "max_file: -1", store: "max_file_store: 8MB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.New(t).NATSWithStore(limits.store, limitedAccount(limits.account+", max_bytes_required: true"))
			crossOnce(t, linkMachine(t, server, "laptop"), linkMachine(t, server, "gpu"), "hosted")
			linkIn(testenv.New(t), server.URL(), "--machine", "laptop", "--mesh", "second")
		})
	}
}

// A leaf node calls itself a cluster.
func TestLinkWorksOnALoneLeafNode(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	leafPort := e.FreeAddr()
	e.NATS(fmt.Sprintf("leafnodes { listen: %q }", leafPort))
	leaf := e.NATSWithStore("domain: edge", fmt.Sprintf("server_name: edge\nleafnodes { remotes: [{ url: %q }] }", "nats://"+leafPort))
	crossOnce(t, linkMachine(t, leaf, "laptop"), linkMachine(t, leaf, "gpu"), "at the edge")
	expectTexts(t, e.Try("link", leaf.URL(), "--machine", "build", "--mesh", "second", "--replicas", "3").Stderr, "leave out --replicas")
}

func TestLinkOutlastsAProxyThatAnswers502(t *testing.T) {
	t.Parallel()
	laptop := testenv.New(t)
	socket := laptop.FreeAddr()
	server := laptop.NATS(fmt.Sprintf("websocket { listen: %q, no_tls: true }", socket))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: socket})
	var refusals atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusals.Add(1) <= 2 {
			http.Error(w, "no upstream", http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	linked := linkIn(laptop, "ws://"+proxy.Listener.Addr().String(), "--machine", "laptop")
	gpu := linkMachine(t, server, "gpu")
	crossOnce(t, linked, gpu, "through the proxy")

	server.Kill()
	refusals.Store(0)
	server.Start()
	crossOnce(t, linked, gpu, "and again")
}

func TestLinkWaitsAtAServerThatTakesNoMoreConnections(t *testing.T) {
	t.Parallel()
	gpu := testenv.New(t)
	server := gpu.NATS("max_connections: 1")
	laptop := linkMachine(t, server, "laptop")
	waiting := gpu.Daemon(gpu.Command("link", server.URL(), "--machine", "gpu"))
	testenv.Eventually(t, "the link says why it waits", func() bool { return strings.Contains(waiting.Said(), "keeps trying") })
	laptop.link.Interrupt()
	testenv.Eventually(t, "the link is up", func() bool { return strings.Contains(waiting.Said(), "linked to") })
}

// The line needs 7.5 s. Slower ones are in package chaos.
func TestLinkCarriesALongMessageOverASlowLine(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).NATS("")
	up, down := testenv.New(t).Relay(server.Addr, 320), testenv.New(t).Relay(server.Addr, 320)
	laptop := linkIn(testenv.New(t), up.URL(), "--machine", "laptop")
	phone := linkIn(testenv.New(t), down.URL(), "--machine", "phone")
	gpu := linkMachine(t, server, "gpu")
	laptop.knows("bob", gpu)
	gpu.knows("cy", phone)

	long := strings.Repeat("x", 300_000)
	for _, text := range []string{long, "short"} {
		laptop.SendText("bob", text)
		gpu.SendText("cy", text)
	}
	gpu.holds("bob", long, "short")
	phone.holds("cy", long, "short")
	laptop.owesNothing()
	gpu.owesNothing()

	if most := int64(len(long)) * 5 / 4; up.Up.Load() > most || down.Down.Load() > most {
		t.Errorf("the slow sender sent %d bytes, and the slow receiver got %d", up.Up.Load(), down.Down.Load())
	}
	for _, m := range []linkedMachine{laptop, phone, gpu} {
		if said := m.link.Said(); strings.Contains(said, "offline") || strings.Contains(said, "not linked") {
			t.Errorf("presence did not hold:\n%s", said)
		}
	}
}
