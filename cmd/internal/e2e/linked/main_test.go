//go:build nats || full

// Package linked tests real links through a real nats-server.
package linked

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func putFile(t testing.TB, path, content string) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
}

func expectTexts(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

// claudeInbox makes this test process, which is a server's parent, look like a
// Claude Code session. The channel gets the bells.
func claudeInbox(t *testing.T, e *testenv.Env) (*testenv.Env, <-chan string) {
	socket := filepath.Join(e.Root, fmt.Sprint(os.Getpid(), ".sock"))
	listener, err := net.Listen("unix", socket)
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	bells := make(chan string, 16)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			lines := bufio.NewScanner(conn)
			lines.Scan() // the token
			if lines.Scan() {
				bells <- lines.Text()
			}
			conn.Close()
		}
	}()
	return e.With("CLAUDE_CODE_MESSAGING_SOCKET="+socket, "CLAUDE_CODE_MESSAGING_TOKEN=token", "CLAUDE_CODE_SESSION_ID=one"), bells
}
