//go:build unix

package alert

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/state"
	"earshot/mesh"
)

func TestOnlyNtfysOwnServerPacesPlainMail(t *testing.T) {
	for written, isPaced := range map[string]bool{
		"https://ntfy.sh/topic": true, " HTTPS://me:pw@NTFY.SH:443/topic/ ": true, "ntfy.sh/topic": true,
		"https://ntfy.sh.example.org/topic": false, "https://example.org/ntfy.sh": false, "/bin/ntfy.sh": false, "Desktop": false,
	} {
		value, valid := state.Notify.Clean(written)
		if pace := Target(value).pace(); !valid || isPaced != (pace.PlainEvery == 15*time.Minute) {
			t.Errorf("%q is %q, with the pace %v", written, value, pace)
		}
	}
}

func TestALinkLeadsToTheCauseAndHoldsNoSecret(t *testing.T) {
	page, _ := state.PageURL.Clean("https://me:secret@box.example:8443?token=secret#secret")
	for fragment, alert := range map[string]mesh.Alert{
		"#message=M1":                {Kind: mesh.AlertMessage, ID: "M1"},
		"#view=jobs&agent=bob%40gpu": {Kind: mesh.AlertBlocked, From: "bob@gpu"},
		"#view=jobs&request=M1":      {Kind: mesh.AlertStalled, ID: "M1"},
		"#view=jobs":                 {Kind: mesh.AlertMessage, ID: "M1", ExpectReply: true, Count: 3},
	} {
		if link := linkTo(page, alert); link != "https://box.example:8443/"+fragment {
			t.Errorf("%+v links to %s", alert, link)
		}
	}
}

func TestNtfyGetsTheTextAndNoDialogAndItsErrorsNameNoTopic(t *testing.T) {
	got := make(chan string, 1)
	statuses := make(chan int, 1)
	ntfy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		got <- fmt.Sprint(r.Method, " ", r.URL.Path, " ", user, " ", r.Header, " ", string(body))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(<-statuses)
	}))
	defer ntfy.Close()
	target := Target(strings.Replace(ntfy.URL, "//", "//me:secret@", 1) + "/secret-topic")
	alert := told{Alert: mesh.Alert{Kind: mesh.AlertMessage, From: "ann", ExpectReply: true, Text: strings.Repeat("好", 9000)}, Dialog: "rm -rf"}

	for status, says := range map[int]string{200: "<nil>", 301: "check the topic's URL", 403: "password", 429: "limit", 502: "server has a problem"} {
		statuses <- status
		if err := fmt.Sprint(target.deliver(t.Context(), alert)); !strings.Contains(err, says) || strings.Contains(err, "secret") {
			t.Errorf("after %d: %s", status, err)
		}
		request := <-got
		for _, part := range []string{"POST /secret-topic me ", "Priority:[high]", "Title:[earshot: ann asks you]", " ann: 好好", "好…"} {
			if !strings.Contains(request, part) || strings.Contains(request, "rm -rf") || len(request) > 4096 {
				t.Fatalf("want %q in %s", part, request)
			}
		}
	}
	ntfy.Close()
	for target, says := range map[Target]string{target: "could not be reached", Target(ntfy.URL): "names no ntfy topic", Target(ntfy.URL + "/YOUR-TOPIC"): "anyone can read"} {
		if err := fmt.Sprint(target.deliver(t.Context(), alert)); !strings.Contains(err, says) || strings.Contains(err, "secret") {
			t.Errorf("want %q, got %s", says, err)
		}
	}
}

func TestEachDesktopIsGivenTheTextAsData(t *testing.T) {
	const text = "-x $(touch hit) `id` \"<b>\\n & 好\nend"
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	shown := func(d desktop, script string) string {
		t.Helper()
		if d.check() == nil {
			t.Errorf("%s is missing, and that is not named", d.program)
		}
		if err := os.WriteFile(filepath.Join(home, d.program), []byte("#!/bin/sh\n"+script+" >got"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := d.show(t.Context(), "earshot", text); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(filepath.Join(home, "got"))
		return string(got)
	}
	if got := shown(desktopOf("linux", false), `shift; printf '%s|' "$@"`); got != "--|earshot|-x $(touch hit) `id` \"&lt;b&gt;\\\\n &amp; 好\nend|" {
		t.Errorf("Linux shows %q", got)
	}
	if got := shown(desktopOf("darwin", false), `shift 2; printf '%s|' "$@"`); got != "earshot|"+text+"|" {
		t.Errorf("macOS shows %q", got)
	}
	content, _ := base64.StdEncoding.DecodeString(shown(desktopOf("windows", false), "/bin/cat"))
	var toast struct {
		Texts []string `xml:"visual>binding>text"`
	}
	if err := xml.Unmarshal(content, &toast); err != nil || len(toast.Texts) != 2 || toast.Texts[1] != text {
		t.Errorf("Windows shows %s (%v)", content, err)
	}
	if program := desktopOf("linux", true).program; program != "powershell.exe" {
		t.Errorf("WSL runs %s", program)
	}
}

func TestALockScreenSaysWhoAndWhat(t *testing.T) {
	const left = "[earshot] bob has left. The request stays open until it is answered or you withdraw it."
	for want, alert := range map[string]mesh.Alert{
		"earshot: bob has left your job | bob has left.":                 {Kind: mesh.AlertMessage, Notice: "left", Text: left},
		"earshot: bob has failed | bob: disk full":                       {Kind: mesh.AlertMessage, Failed: true, Text: "disk full"},
		"earshot: bob asks you, and 21 more | bob: drop it?":             {Kind: mesh.AlertMessage, ExpectReply: true, Count: 22, Text: "[earshot] 22 alerts in one. The most urgent: drop it?"},
		"earshot: work has stalled (still waiting) | bob waits for ann.": {Kind: mesh.AlertStalled, Repeat: true, Text: "bob waits for ann."},
	} {
		alert.From = "bob"
		shown := told{Alert: alert}
		if got := shown.title() + " | " + shown.body(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
