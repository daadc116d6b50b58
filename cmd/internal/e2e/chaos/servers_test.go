//go:build full

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestALinkWorksOnATwoNodeCluster(t *testing.T) {
	t.Parallel()
	laptop, gpu := testenv.New(t), testenv.New(t)
	servers := laptop.Cluster(2, "", "")
	linkPair(laptop, gpu, servers[0].URL(), servers[1].URL()).deliver("across")
}

func TestAFullClusterIsDrained(t *testing.T) {
	const sized = "accounts { hosted { jetstream { max_file: 6MB, max_bytes_required: true }, users: [{ user: me, password: sesame }] } }\nno_auth_user: me"
	for name, limits := range map[string]struct{ store, account string }{
		"servers": {store: "max_file_store: 2MB"},
		"account": {account: sized},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			laptop, gpu := testenv.New(t), testenv.New(t)
			servers := laptop.Cluster(3, limits.store, limits.account)
			p := linkPair(laptop, gpu, servers[0].URL(), servers[1].URL())
			p.links[1].Interrupt()
			texts := slices.Repeat([]string{strings.Repeat("x", 1e6)}, 3)
			p.send(texts...)
			testenv.Eventually(t, "the store is full", func() bool { return strings.Contains(p.links[0].Said(), "cannot send") })
			gpu.Link(servers[1].URL())
			p.await(texts...)
		})
	}
}

func TestASlowReceiverDrainsASmallStore(t *testing.T) {
	t.Parallel()
	laptop, gpu := testenv.New(t), testenv.New(t)
	server := laptop.NATSWithStore("max_file_store: 256KB", "")
	line := gpu.Relay(server.Addr, 320)
	p := linkPair(laptop, gpu, server.URL(), line.URL())
	const size = 1_000_000
	p.deliver(strings.Repeat("x", size))
	if said := p.links[0].Said(); line.Down.Load() > size*5/4 || strings.Contains(said, "offline") {
		t.Errorf("the line carried %d bytes, and the sender said:\n%s", line.Down.Load(), said)
	}
}

func TestALeafNodeWithoutJetStreamUsesItsHubs(t *testing.T) {
	t.Parallel()
	laptop, gpu := testenv.New(t), testenv.New(t)
	const shared = "default_js_domain { \"$G\": \"\" }\n" // or the servers keep their JetStreams apart
	leafPort := laptop.FreeAddr()
	hub := laptop.NATS(shared + fmt.Sprintf("leafnodes { listen: %q }", leafPort))
	leaf := laptop.NATSWithStore("enabled: false", shared+fmt.Sprintf("leafnodes { remotes: [{ url: %q }] }", "nats://"+leafPort))
	linkPair(laptop, gpu, leaf.URL(), hub.URL()).deliver("across")
}
