//go:build full && linux

package agents

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

// pairPhone opens a pairing link in Chromium, through an HTTPS proxy. Its result takes the steps of phone.mjs.
func (w *world) pairPhone() (take func(steps ...string)) {
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.Serve().Addr}))
	w.T.Cleanup(proxy.Close)
	var printed struct{ Pair string }
	page := strings.Replace(proxy.URL, "127.0.0.1", "box.test", 1)
	testenv.Must(w.T, json.Unmarshal([]byte(w.Run("serve", "--pair", "--json", "--url", page)), &printed))

	script, _ := filepath.Abs("../http/phone.mjs")
	browser := w.With("PATH=/usr/bin:/bin")
	if chromium := os.Getenv("CHROMIUM"); chromium != "" {
		browser = browser.With("CHROMIUM=" + chromium)
	}
	phone := browser.Program(node, script, printed.Pair)
	phone.Stderr = os.Stderr
	in, err := phone.StdinPipe()
	testenv.Must(w.T, err)
	out, err := phone.StdoutPipe()
	testenv.Must(w.T, err)
	testenv.Must(w.T, phone.Start())
	w.T.Cleanup(func() { _, _ = in.Close(), phone.Wait() })
	done := bufio.NewScanner(out)
	return func(steps ...string) {
		w.T.Helper()
		for _, step := range steps {
			fmt.Fprintln(in, step)
			if !done.Scan() || done.Text() != step {
				w.T.Fatalf("the phone could not %s: %s", step, done.Text())
			}
		}
	}
}

func TestAPairedPhoneAnswersADialogAndInterrupts(t *testing.T) {
	eachAsker(t, func(bob asker) {
		phone := bob.pairPhone()
		bob.enter(cue(bob.shell("touch refused")))
		phone("see touch refused", "type use make", "tap Refuse", "see Refused bob's")
		bob.awaitIdle()
		bob.expectTold("use make")

		bob.enter(cue(bob.shell("touch allowed")))
		phone("see touch allowed", "tap Allow once", "see Allowed bob's")
		bob.awaitIdle()
		if !bob.has("allowed") || bob.has("refused") {
			bob.T.Fatalf("the wrong commands ran:\n%s", bob.screen())
		}

		command := bob.askForChore("job")
		phone("tap Interrupt", "tap Yes, interrupt", "see Interrupted bob.")
		time.Sleep(time.Second)
		if command.isRunning() {
			bob.T.Errorf("the command goes on:\n%s", bob.screen())
		}
	})
}
