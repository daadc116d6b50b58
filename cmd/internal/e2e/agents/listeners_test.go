//go:build full && linux

package agents

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// listeners are the CLIs that setup only registers. They have no bell, so most scenarios do not apply.
var listeners = map[string]struct {
	// program is its path in the cache.
	program string
	// files sign it in to the model at MOCK_URL.
	files map[string]string
	// ready is on its screen once it takes a prompt. dialog is a pattern for the questions that Enter says yes to.
	ready, dialog string
}{
	"kimi": {
		program: "agent-kimi/node_modules/.bin/kimi",
		files: map[string]string{".kimi-code/config.toml": `default_model = "mock"
[providers.mock]
type = "openai"
base_url = "MOCK_URL/v1"
api_key = "dummy"
[models.mock]
provider = "mock"
model = "mock"
max_context_size = 200000
`},
		ready: `│ >`, dialog: `Trust this folder|Approve`,
	},
	"continue": {
		program: "agent-continue/node_modules/.bin/cn",
		files: map[string]string{
			".continue/.onboarding_complete": "",
			".continue/config.yaml": `name: Mine
version: 1.0.0
schema: v1
models:
  - {name: mock, provider: openai, model: mock, apiBase: "MOCK_URL/v1", apiKey: dummy}
`},
		ready: `Ask anything`, dialog: `Would you like to continue`,
	},
	"crush": {
		program: "agent-crush/bin/crush",
		files: map[string]string{
			"project/AGENTS.md": "", // without which it offers to write one
			".config/crush/crush.json": `{
  "options": {"disable_provider_auto_update": true, "disable_metrics": true},
  "models": {"large": {"provider": "mock", "model": "mock"}, "small": {"provider": "mock", "model": "mock"}},
  "providers": {"mock": {"type": "openai-compat", "base_url": "MOCK_URL/v1", "api_key": "dummy",
    "models": [{"id": "mock", "name": "mock", "context_window": 200000, "default_max_tokens": 4000}]}}
}
`},
		ready: `> Ready`,
	},
}

// listen is a model that joins as bob, waits for mail, and answers it.
func listen(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var offer struct{ Tools json.RawMessage }
	_ = json.Unmarshal(body, &offer)
	results := request{entries: readChat(body)}.all(fromTool)
	answer := reply{text: "finished-listening"}
	switch prefix := regexp.MustCompile(`"name": ?"(\w*)attach_info"`).FindSubmatch(offer.Tools); {
	case prefix == nil:
		answer.text = "A title"
	case !strings.Contains(results, "online"):
		answer = reply{tool: string(prefix[1]) + "join", args: object{"name": "bob"}}
	case !strings.Contains(results, "job:logo"):
		answer = reply{tool: string(prefix[1]) + "messages", args: object{"wait": 240}}
	case !strings.Contains(results, "recipients"):
		answer = reply{tool: string(prefix[1]) + "send", args: object{"to": "ann", "text": "result:logo"}}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	writeChat(w, answer)
}

func TestACLIWithoutABellListensAndAnswers(t *testing.T) {
	t.Parallel()
	for cli, listener := range listeners {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			if !isPicked(cli) {
				t.Skipf("AGENTS leaves out %s", cli)
			}
			server := httptest.NewServer(http.HandlerFunc(listen))
			t.Cleanup(server.Close)
			w := newWorld(t)
			program := filepath.Base(listener.program)
			testenv.Must(t, os.Symlink(filepath.Join(cache, listener.program), filepath.Join(w.Bin, program)))
			for name, content := range listener.files {
				w.write(name, strings.ReplaceAll(content, "MOCK_URL", server.URL))
			}
			w.Run("setup")

			bob := w.open("bob", program)
			approveUntil := func(what string, holds func() bool) {
				bob.await(what, func() bool {
					if listener.dialog != "" && regexp.MustCompile(listener.dialog).MatchString(bob.screen()) {
						bob.press("Enter")
						time.Sleep(time.Second)
					}
					return holds()
				})
			}
			approveUntil("it is ready", func() bool { return strings.Contains(bob.screen(), listener.ready) })
			time.Sleep(settle) // for its servers to connect
			bob.command("please listen")
			approveUntil("bob listens", func() bool { return w.agent("bob").Waiting })

			bob.press("Escape")
			if cli == "crush" { // which asks for it twice
				time.Sleep(500 * time.Millisecond)
				bob.press("Escape")
			}
			time.Sleep(settle)
			w.Run("send", "--as", "ann", "bob", "job:logo")
			time.Sleep(settle)
			if w.agent("bob").Unread != 1 || w.agent("ann").Unread != 0 {
				t.Fatalf("the wait that was given up took the mail:\n%s", bob.screen())
			}

			bob.command("please go on")
			approveUntil("bob has answered", func() bool { return w.agent("ann").Unread == 1 })

			w.Run("setup", "--remove")
			for name, content := range listener.files {
				if now := w.read(name); now != strings.ReplaceAll(content, "MOCK_URL", server.URL) {
					t.Errorf("%s is now\n%s", name, now)
				}
			}
		})
	}
}
