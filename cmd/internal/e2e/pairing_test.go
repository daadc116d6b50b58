//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
)

func pairingCode(e *testenv.Env) (page, code string) {
	e.T.Helper()
	var printed struct{ Pair string }
	testenv.Must(e.T, json.Unmarshal([]byte(e.Run("serve", "--pair", "--json")), &printed))
	page, code, _ = strings.Cut(printed.Pair, "pair#")
	return page, code
}

// redeem returns the header that a paired browser sends.
func redeem(t testing.TB, base, code string, headers ...string) string {
	t.Helper()
	answer := askHTTP(t, "POST", base+"api/pair", `{"code":"`+code+`"}`, headers...)
	var paired struct{ Credential string }
	if json.Unmarshal([]byte(answer.body), &paired) != nil {
		t.Fatalf("the code got %+v", answer)
	}
	return "Authorization: Pairing " + paired.Credential
}

// wordsUnder lists what a reader of a folder learns: the names of its files, and the words in them.
func wordsUnder(t testing.TB, folder string) (words []string) {
	isBreak := func(r rune) bool { return strings.ContainsRune("\"\n./ ", r) || r < ' ' }
	testenv.Must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			words = append(words, strings.FieldsFunc(entry.Name()+" "+string(content), isBreak)...)
		}
		return nil
	}))
	return words
}

func TestOnlyAPairedBrowserSeesAndAnswersADialog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server, bob := e.Serve(), e.Claude("bob")
	page, code := pairingCode(e)
	paired := redeem(t, page, code)
	_, unused := pairingCode(e)
	dialog, output := bob.Ask("Bash", testenv.Args{"command": "make hush"})
	body := `{"agents":["bob"],"agent":"bob","dialog":"` + dialog.ID + `","decision":"allow"}`

	cookie, _, _ := strings.Cut(askHTTP(t, "POST", page+"api/enter", "", paired).header.Get("Set-Cookie"), ";")
	for _, call := range []string{"dialogs", "answer", "interrupt", "enter"} {
		for _, header := range []string{"Authorization: Bearer " + server.Token, "Authorization: Pairing " + server.Token, "Authorization: Pairing " + unused, "Cookie: " + cookie} {
			if got := askHTTP(t, "POST", server.URL("/api/"+call), body, header); got.code != http.StatusUnauthorized {
				t.Errorf("%s with the token and %q got %+v", call, header, got)
			}
		}
	}
	for _, word := range wordsUnder(t, e.Root) {
		if len(word) < len(code) {
			continue
		}
		asCode := askHTTP(t, "POST", page+"api/pair", `{"code":"`+word+`"}`)
		asCredential := askHTTP(t, "POST", page+"api/dialogs", body, "Authorization: Pairing "+word)
		if asCode.code == http.StatusOK || asCredential.code == http.StatusOK {
			t.Errorf("%q can be read in a file, and lets its reader in", word)
		}
	}
	if got := askHTTP(t, "POST", page+"mcp", initializeBody, paired); got.code != http.StatusUnauthorized {
		t.Errorf("a pairing opens the tools: %+v", got)
	}

	server.Stop(syscall.SIGKILL)
	page = "http://" + e.Serve("--no-token").Addr + "/"
	if got := askHTTP(t, "POST", page+"api/dialogs", body); got.code != http.StatusUnauthorized {
		t.Errorf("without a token anybody gets %+v", got)
	}
	if got := askHTTP(t, "POST", page+"api/dialogs", body, paired); !strings.Contains(got.body, "make hush") || got.header.Get("Cache-Control") != "no-store" {
		t.Errorf("after a restart the paired browser got %+v", got)
	}
	expectTexts(t, askHTTP(t, "POST", page+"api/answer", body, paired).body+<-output, "{}", `"allow"`)
	expectTexts(t, askHTTP(t, "POST", page+"api/answer", body, paired).body, `"is_gone":true`)
}

func TestUnpairingEndsCodesPairingsAndTheirOpenRequests(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve()
	page, code := pairingCode(e)
	paired := redeem(t, page, code)
	_, unused := pairingCode(e)

	// The server asks for the body only once it has let the request in.
	const body = `{"to":"bob","text":"late","create":true}`
	conn, err := net.Dial("tcp", server.Addr)
	testenv.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/send HTTP/1.1\r\nHost: %s\r\n%s\r\nConnection: close\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", server.Addr, paired, len(body))
	responses := bufio.NewReader(conn)
	first, _ := responses.ReadString('\n')
	expectTexts(t, first+e.Run("serve", "--unpair"), "100 Continue", "pairings ended: 1")
	fmt.Fprint(conn, body)
	rest, _ := io.ReadAll(responses)
	expectTexts(t, string(rest), "401 Unauthorized")
	if history := e.Run("history"); strings.Contains(history, "late") {
		t.Errorf("it was sent: %s", history)
	}
	expectTexts(t, askHTTP(t, "POST", page+"api/feed", "{}", paired).body, "takes a paired browser")
	expectTexts(t, askHTTP(t, "POST", page+"api/pair", `{"code":"`+unused+`"}`).body, "has been used")
}

func TestPairingThroughAProxy(t *testing.T) {
	t.Parallel()
	for name, keepsHost := range map[string]bool{"that keeps the Host": true, "that changes it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			server := e.Serve()
			proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(&url.URL{Scheme: "http", Host: server.Addr})
				if keepsHost {
					r.Out.Host = r.In.Host
				}
			}})
			defer proxy.Close()
			const host, origin = "Host: box.test", "Origin: https://box.test"
			expectCode := func(want int, headers ...string) {
				t.Helper()
				if got := askHTTP(t, "POST", proxy.URL+"/api/dialogs", "{}", headers...); got.code != want {
					t.Errorf("%q got %+v, want %d", headers, got, want)
				}
			}
			expectCode(http.StatusForbidden, host, origin)

			page, code := pairingCode(e.With("EARSHOT_PAGE_URL=https://Box.test/?token=x"))
			if page != "https://box.test/" {
				t.Errorf("the link leads to %s", page)
			}
			paired := redeem(t, proxy.URL+"/", code, host, origin)
			expectCode(http.StatusOK, host, origin, paired)
			expectCode(http.StatusUnauthorized, host, origin)
			expectCode(http.StatusForbidden, host, "Origin: https://box.test:8443", paired)
			expectCode(http.StatusForbidden, "Host: other.test", "Origin: https://other.test", paired)

			server.Stop(syscall.SIGTERM)
			server = e.Serve("--no-token")
			expectCode(http.StatusForbidden, host, origin)
		})
	}
}

func TestPairingSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	server := e.Serve("--pair", "--no-token")
	expectTexts(t, e.Run("serve", "--pair"), "█▀", "pair  http://"+server.Addr+"/pair#", "once, within 5 minutes")
	for flags, remedy := range map[string]string{
		"--pair --url http://box.test":  "behind HTTPS",
		"--pair --url https://box.test": "--no-token",
		"--url https://box.test":        "add --pair",
	} {
		if got := e.Try(strings.Fields("serve " + flags)...); got.Code != 2 || !strings.Contains(got.Stderr, remedy) {
			t.Errorf("%s: %+v", flags, got)
		}
	}

	unshare, _ := exec.LookPath("unshare")
	mount, _ := exec.LookPath("mount")
	sandboxed := func(args ...string) testenv.Outcome {
		script := mount + ` --bind -o ro "$HOME" "$HOME" && exec "$@"`
		return e.Finish(e.Program(unshare, append([]string{"--map-root-user", "--mount", "/bin/sh", "-c", script, "sh", testenv.Binary}, args...)...))
	}
	if unshare == "" || mount == "" || sandboxed("--version").Code != 0 {
		t.Skip("the rest needs unshare, mount, and a kernel that lets this user have a mount namespace")
	}
	for _, flag := range []string{"--pair", "--unpair"} {
		if got := sandboxed("serve", flag, "--addr", server.Addr); got.Code != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "outside any sandbox") {
			t.Errorf("%s with a home that can only be read: %+v", flag, got)
		}
	}
}
