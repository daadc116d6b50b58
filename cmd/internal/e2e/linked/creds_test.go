//go:build nats || full

package linked

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"earshot/cmd/internal/testenv"
)

// An identity is an operator, an account or a user of NATS.
type identity struct {
	keys   nkeys.KeyPair
	public string
}

func newIdentity(t *testing.T, kind nkeys.PrefixByte) identity {
	keys, err := nkeys.CreatePair(kind)
	testenv.Must(t, err)
	public, err := keys.PublicKey()
	testenv.Must(t, err)
	return identity{keys: keys, public: public}
}

func (i identity) sign(t *testing.T, claims jwt.Claims) string {
	token, err := claims.Encode(i.keys)
	testenv.Must(t, err)
	return token
}

// newCreds returns the credentials file of a new user of an account, and the secret in it.
func newCreds(t *testing.T, account identity) (content, secret string) {
	user := newIdentity(t, nkeys.PrefixByteUser)
	seed, err := user.keys.Seed()
	testenv.Must(t, err)
	file, err := jwt.FormatUserConfig(account.sign(t, jwt.NewUserClaims(user.public)), seed)
	testenv.Must(t, err)
	return string(file), string(seed)
}

// hostedSettings are those of a hosted service: an operator vouches for the
// account, which has a tier of storage and must give each stream a size.
func hostedSettings(t *testing.T, account identity) string {
	operator := newIdentity(t, nkeys.PrefixByteOperator)
	system := newIdentity(t, nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(account.public)
	claims.Limits.JetStreamTieredLimits = jwt.JetStreamTieredLimits{
		"R1": {DiskStorage: 32 << 20, Streams: 2, Consumer: 10, MaxAckPending: 100, MaxBytesRequired: true},
	}
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }\n",
		operator.sign(t, jwt.NewOperatorClaims(operator.public)),
		system.public, operator.sign(t, jwt.NewAccountClaims(system.public)),
		account.public, operator.sign(t, claims))
}

func TestLinkWithCredsAndTLSAtAHostedService(t *testing.T) {
	t.Parallel()
	a, b, c := testenv.New(t), testenv.New(t), testenv.New(t)
	account := newIdentity(t, nkeys.PrefixByteAccount)
	cert, key := selfSigned(t, a.Root)
	server := a.NATS(hostedSettings(t, account) + fmt.Sprintf("tls { cert_file: %q, key_file: %q, handshake_first: true }", cert, key))
	link := func(machine string, more ...string) []string {
		return append([]string{"tls://" + server.Addr, "--machine", machine, "--tlsfirst", "--tlsca", cert}, more...)
	}

	creds, secret := newCreds(t, account)
	putFile(t, filepath.Join(a.Home, "me.creds"), creds)
	putFile(t, filepath.Join(b.Home, "me.creds"), strings.ReplaceAll(creds, "\n", "\r\n"))
	laptop := linkIn(a, link("laptop", "--creds", "~/me.creds")...)
	gpu := linkIn(b.With("NATS_CREDS=me.creds"), link("gpu")...)
	crossOnce(t, laptop, gpu, "signed")
	if said := laptop.link.Said() + laptop.Run("check", "--json"); strings.Contains(said, secret) {
		t.Errorf("the seed shows in:\n%s", said)
	}

	foreign, _ := newCreds(t, newIdentity(t, nkeys.PrefixByteAccount))
	putFile(t, filepath.Join(c.Home, "foreign.creds"), foreign)
	putFile(t, filepath.Join(c.Home, "junk.creds"), "not credentials\n")
	for _, args := range [][]string{link("c"), link("c", "--creds", "foreign.creds"), link("c", "--creds", "junk.creds")} {
		outcome := c.Try(append([]string{"link"}, args...)...)
		if outcome.Code == 0 || !strings.Contains(outcome.Stderr, "cred") {
			t.Errorf("with %q, want a failure that points to the credentials, got %+v", args, outcome)
		}
	}
}
