//go:build nats || full

package linked

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

func jetStreamOf(t *testing.T, url string) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url)
	testenv.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testenv.Must(t, err)
	return js
}

func awaitStored(t *testing.T, server *testenv.NATS, subject string) {
	t.Helper()
	js := jetStreamOf(t, server.URL())
	testenv.Eventually(t, "the stream holds "+subject, func() bool {
		stream, err := js.Stream(t.Context(), "earshot-default")
		if err == nil {
			_, err = stream.GetLastMsgForSubject(t.Context(), subject)
		}
		return err == nil
	})
}

func TestLinkSetsBadInputAsideAndGoesOn(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).NATS("")
	gpu := linkMachine(t, server, "gpu")
	bob := gpu.Agent("bob")
	js := jetStreamOf(t, server.URL())
	line := func(id, from, more string) string {
		return fmt.Sprintf(`{"kind":"received","id":%q,"time":"2026-01-02T03:04:05Z","from":%q,"to":"bob","text":"%s"%s}`, id, from, id, more)
	}
	parcel := func(name string, lines ...string) string {
		return fmt.Sprintf(`{"v":1,"parcel":{"name":%q,"through":"x","settled":true,"lines":[%s]}}`, name, strings.Join(lines, ","))
	}
	publish := func(from, data string) {
		_, err := js.Publish(t.Context(), "earshot.default.gpu."+from+".0", []byte(data))
		testenv.Must(t, err)
	}
	publish("gpu", parcel("bob", line("own-machine", "ann", "")))
	publish("Far", parcel("bob", line("bad-machine", "ann", "")))
	publish("far", "not JSON \x1b[2J")
	publish("far", `{"v":2}`)
	publish("far", `{"v":1,"notes":[`+strings.Repeat("{},", 50_000)+`{"name":"../x"}]}`)
	publish("far", parcel("../escape", line("path", "ann", "")))
	publish("far", parcel("_link", line("own-log", "ann", "")))
	publish("far", parcel("bob",
		line("forged-local", "ann@gpu", ""), line("forged-third", "ann@laptop", ""), line("bad id", "ann", ""),
		line("blank", "ann", `,"text":" "`), line("late", "ann", `,"time":"9999-12-31T23:59:59-23:00"`),
		line("good", "human", `,"first":"ann"`),
	))
	if got := bob.Call("messages", testenv.Args{"wait": 100}); len(got.Messages) != 1 || got.Messages[0].From != "human@far" || got.Messages[0].Text != "good" {
		t.Errorf("bob got %s", got.Text)
	}
	status := gpu.status()
	if status.SetAside != 8 {
		t.Errorf("the status is %+v:\n%s", status, contentOf(status.Aside))
	}
	expectTexts(t, contentOf(status.Aside), "forged-local", "5 of 6", "this very machine", "upgrade")
	if said := gpu.link.Said(); !strings.Contains(said, "set aside") || strings.Contains(said, "\x1b") {
		t.Errorf("the link said %q", said)
	}

	bucket, err := js.KeyValue(t.Context(), "earshot-default")
	testenv.Must(t, err)
	_, err = bucket.PutString(t.Context(), "far", `{"agents":[{"name":"bob@gpu"},{"name":"../x"},{"name":"eve","online":true,"about":"`+strings.Repeat("a", 5000)+`"}]}`)
	testenv.Must(t, err)
	gpu.sees("eve@far", func(agent view.Agent) bool { return len(agent.About) == 500 })
	if roster := gpu.JSON("agents"); len(roster.Agents) != 3 { // bob, eve@far and human@far
		t.Errorf("the roster is %s", roster.Text)
	}
}

// selfSigned writes a certificate for loopback that is its own authority, and its key.
func selfSigned(t *testing.T, dir string) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	testenv.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testenv.Must(t, err)
	packed, err := x509.MarshalPKCS8PrivateKey(private)
	testenv.Must(t, err)
	cert, key = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	putFile(t, cert, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	putFile(t, key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: packed})))
	return cert, key
}

func crossOnce(t *testing.T, from, to linkedMachine, text string) {
	t.Helper()
	from.knows("bob", to)
	from.Run("send", "bob@"+to.status().Machine, text)
	expectTexts(t, to.Run("messages", "--as", "bob", "--wait", "60"), text)
	testenv.Eventually(t, "the mail is confirmed", func() bool {
		return slices.Contains(from.status().Machines, replica.Machine{Name: to.status().Machine, Online: true})
	})
}

func TestLinkUnderTLSWithATokenLogsNoSecret(t *testing.T) {
	t.Parallel()
	a, b, c := testenv.New(t), testenv.New(t), testenv.New(t)
	cert, key := selfSigned(t, a.Root)
	server := a.NATS(fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }\nauthorization { token: sesame }", cert, key))
	files := []string{"NATS_CA=" + cert, "NATS_CERT=" + cert, "NATS_KEY=" + key}
	laptop := linkIn(a, "tls://sesame@"+server.Addr, "--machine", "laptop", "--tlsca", cert, "--tlscert", cert, "--tlskey", key)
	gpu := linkIn(b.With(append(files, "NATS_TOKEN=sesame")...), "tls://"+server.Addr, "--machine", "gpu")
	crossOnce(t, laptop, gpu, "under cover")

	said := laptop.link.Said() + gpu.link.Said() + laptop.Run("check", "--json") + a.With("NATS_TOKEN=sesame").Run("link", "--help")
	for mention, outcome := range map[string]testenv.Outcome{
		"Authorization Violation": c.With(files...).Try("link", "tls://sesame2@"+server.Addr, "--machine", "c"),
		"certificate":             c.Try("link", "tls://sesame@"+server.Addr, "--machine", "c"),
		"URL is not valid":        c.Try("link", "tls://me:sesame/%@"+server.Addr),
		"cannot load":             c.Try("link", "tls://sesame@"+server.Addr, "--creds", "missing.creds"),
	} {
		said += outcome.Stderr
		if outcome.Code == 0 || !strings.Contains(outcome.Stderr, mention) {
			t.Errorf("want a failure that mentions %q, got %+v", mention, outcome)
		}
	}
	if found := a.Finish(a.Program("/bin/sh", "-c", `grep -r sesame "$0" "$1"`, a.Dir, b.Dir)); found.Code != 1 || strings.Contains(said, "sesame") {
		t.Errorf("the token shows: %+v\n%s", found, said)
	}
}

func TestLinkSaysWhenTheServerHasNoJetStream(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.NATS("accounts { plain { users: [{ user: me, password: sesame }] } }")
	expectTexts(t, e.Try("link", "me:sesame@"+server.Addr, "--machine", "laptop").Stderr, "nats-server -js")
}

// The permissions are those of the manual.
func TestLinkWorksWithinAMachinesPermissions(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../../../docs/link.md")
	testenv.Must(t, err)
	_, permissions, _ := strings.Cut(string(manual), "permissions: {")
	permissions, _, _ = strings.Cut(permissions, "\n    }")
	permitted := func(machine string) string {
		return "permissions: {" + strings.ReplaceAll(permissions, "laptop", machine) + "\n}"
	}

	a, b := testenv.New(t), testenv.New(t)
	pair, err := nkeys.CreateUser()
	testenv.Must(t, err)
	public, _ := pair.PublicKey()
	seed, _ := pair.Seed()
	putFile(t, filepath.Join(b.Home, "gpu.nk"), string(seed))
	server := a.NATS(fmt.Sprintf("authorization { users: [\n{ user: laptop, password: sesame, %s },\n{ nkey: %s, %s }\n] }", permitted("laptop"), public, permitted("gpu")))
	laptop := linkIn(a.With("NATS_USER=laptop", "NATS_PASSWORD=sesame"), server.URL(), "--machine", "laptop")
	gpu := linkIn(b, server.URL(), "--machine", "gpu", "--nkey", "~/gpu.nk")
	crossOnce(t, laptop, gpu, "permitted")
	laptop.link.Interrupt()
	if strings.Contains(server.Said(), "Violation") {
		t.Errorf("the link went beyond its permissions:\n%s", server.Said())
	}
	impostor := a.Daemon(a.Command("link", "nats://laptop:sesame@"+server.Addr, "--machine", "build"))
	testenv.Eventually(t, "another machine's name is denied", func() bool { return strings.Contains(impostor.Said(), "Permissions Violation") })
}
