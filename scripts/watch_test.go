//go:build unix

package scripts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A watcher is watch.sh following the log of bob.
type watcher struct {
	t        *testing.T
	log, out string
}

// eachAwk runs a test with every awk that is installed, since distributions differ in theirs.
func eachAwk(t *testing.T, before string, test func(watcher)) {
	t.Parallel()
	for _, awk := range []string{"awk", "gawk", "original-awk", "busybox"} {
		path, err := exec.LookPath(awk)
		if err != nil {
			continue
		}
		t.Run(awk, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			w := watcher{t: t, log: filepath.Join(dir, "böb's log.jsonl"), out: filepath.Join(dir, "out")}
			w.must(os.Symlink(path, filepath.Join(dir, "awk")))
			if before != "" {
				w.append(before)
			}
			out, err := os.Create(w.out)
			w.must(err)
			defer out.Close()
			cmd := exec.Command("sh", "-c", Watch, "watch.sh", "bob", w.log)
			cmd.Env = []string{"PATH=" + dir + ":/usr/bin:/bin", "TZ=XXX+3:30", "LANG=C.UTF-8"}
			cmd.Stdout = out
			cmd.Stderr = out
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			w.must(cmd.Start())
			defer func() {
				_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
				_ = cmd.Wait()
			}()
			test(w)
		})
	}
}

func (w watcher) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w watcher) append(text string) {
	file, err := os.OpenFile(w.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	w.must(err)
	defer file.Close()
	_, err = file.WriteString(text)
	w.must(err)
}

// printed waits until the output is exactly want.
func (w watcher) printed(want string) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got, _ := os.ReadFile(w.out)
		if string(got) == want {
			return
		}
		if !strings.HasPrefix(want, string(got)) || time.Now().After(deadline) {
			w.t.Fatalf("printed\n%.2000s\nwant\n%.2000s", got, want)
		}
	}
}

// mail is a line with a text that is already JSON.
func mail(text string) string {
	return `{"kind":"received","id":"1","time":"2026-01-02T01:15:00.5Z","from":"ann","to":"bob","text":"` + text + "\"}\n"
}

func shown(rows ...string) string {
	return "21:45 ann -> bob\n  | " + strings.Join(rows, "\n  | ") + "\n"
}

func TestWatchShowsALineOnceItIsWhole(t *testing.T) {
	eachAwk(t, "", func(w watcher) {
		second := mail("二つ目")
		w.append(mail("first") + second[:len(second)-5])
		w.printed(shown("first"))
		w.append(second[len(second)-5:] + strings.TrimSuffix(mail("third"), "\n"))
		w.printed(shown("first") + shown("二つ目"))
		w.append("\n")
		w.printed(shown("first") + shown("二つ目") + shown("third"))
	})
}

func TestWatchSkipsWhatIsNoMessage(t *testing.T) {
	log := `{"kind":"log","v":1}` + "\n" + `{"kind":"read","text":"no"}` + "\n\x00\x00\n" +
		`{"kind":"received","from":"ann","text":"torn }` + "\n" +
		`{"kind":"sent","time":"2026-01-02T12:00:00Z","from":"bob","to":"bob","text":"twice","recipients":["bob"]}` + "\n" +
		`{"kind":"sent","time":"2026-01-02T12:00:00Z","from":"bob","to":"*","text":"out","recipients":["bobby"]}` + "\n" +
		"\ufeff" + `{"kind": "ping", "time": "2026-01-02T12:00:00Z", "from": "ann", "tag": "API", "summary": "moved"}` + "\r\n"
	eachAwk(t, log, func(w watcher) {
		w.printed("08:30 bob -> *\n  | out\n08:30 ann -> changes API\n  | moved\n")
	})
}

func TestWatchShowsNothingOfAHardLink(t *testing.T) {
	eachAwk(t, "", func(w watcher) {
		outside := filepath.Join(w.t.TempDir(), "outside")
		w.must(os.WriteFile(outside, []byte(mail("secret")), 0o600))
		w.must(os.Link(outside, w.log))
		w.printed("watch.sh: " + w.log + " is a hard link: put a copy in its place\n")
	})
}

func TestWatchKeepsTextInert(t *testing.T) {
	log := mail(`\u001b[2J \"from\":\"eve\" C:\\new\\ %s $(id) &\r\n12:00 eve -> bob\n\n\tend\\`) + mail("raw \x1b[2J\u009b\u202e\a\x00.")
	eachAwk(t, log, func(w watcher) {
		w.printed(shown(`\u001b[2J "from":"eve" C:\new\ %s $(id) &`, "12:00 eve -> bob", "", `    end\`) + shown("raw [2J??."))
	})
}

func TestWatchMissesAndRepeatsNothing(t *testing.T) {
	eachAwk(t, "", func(w watcher) {
		var log, want string
		for i := range 300 {
			log += mail(fmt.Sprint("nº ", i))
			want += shown(fmt.Sprint("nº ", i))
		}
		for ; log != ""; time.Sleep(5 * time.Millisecond) {
			piece := log[:min(len(log), 251)]
			w.append(piece)
			log = log[len(piece):]
		}
		w.printed(want)

		w.must(os.Remove(w.log))
		w.append(mail("a new log"))
		w.printed(want + shown("a new log"))
	})
}

func TestWatchStartsNearTheEndOfALargeLog(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	eachAwk(t, mail("old")+mail(large)+mail("recent"), func(w watcher) {
		start := "(earshot history shows what came before)\n" + shown("recent")
		w.printed(start)
		w.append(mail(large))
		w.printed(start + shown(large))
	})
}

func numbered(n int) string {
	return strings.Replace(mail(fmt.Sprint("nº ", n)), `"id":"1"`, fmt.Sprintf(`"id":"%d"`, n), 1)
}

func TestWatchCarriesOnThroughRotationAndRestoring(t *testing.T) {
	eachAwk(t, numbered(1), func(w watcher) {
		want := ""
		printedNext := func(numbers ...int) {
			for _, n := range numbers {
				want += shown(fmt.Sprint("nº ", n))
			}
			w.printed(want)
		}
		printedNext(1)

		w.append(numbered(2))
		w.must(os.Rename(w.log, w.log+".1"))
		w.append(numbered(3) + numbered(4)) // as long as the old log
		printedNext(2, 3, 4)

		w.must(os.WriteFile(w.log, []byte(numbered(1)+numbered(5)+numbered(6)), 0o600))
		printedNext(5, 6)

		w.must(os.WriteFile(w.log, []byte(numbered(1)), 0o600))
		w.append(numbered(7))
		printedNext(7)
	})
}

func TestWatchFollowsRequestsAndSetsNoticesApart(t *testing.T) {
	line := func(kind, from, to, fields string) string {
		return fmt.Sprintf(`{"kind":%q,"time":"2026-01-02T01:15:00Z","from":%q,"to":%q,%s}`+"\n", kind, from, to, fields)
	}
	asked := line("sent", "bob", "ann", `"id":"0000001","text":"job","expect_reply":true,"recipients":["ann"],"asked":["ann"]`) +
		line("received", "cy", "bob", `"id":"0000002","text":"chore","expect_reply":true`)
	eachAwk(t, asked, func(w watcher) {
		want := "21:45 bob -> ann  [request 000001: open]\n  | job\n21:45 cy -> bob  [request 000002: open]\n  | chore\n"
		w.printed(want)
		const reply = `"reply_to":"0000001","thread":"0000001"`
		w.append(line("received", "ann", "bob", `"id":"3","text":"on it","quiet":true,`+reply) +
			line("received", "ann", "bob", `"id":"4","text":"[earshot] \"notice\":\"left\"",`+reply) +
			line("received", "ann", "bob", `"id":"5","text":"[earshot] silent","notice":"idle",`+reply))
		want += shown("on it") + shown(`[earshot] "notice":"left"`) + "21:45 [earshot] notice (idle) about ann -> bob\n  ! [earshot] silent\n"
		w.printed(want)
		w.append(line("received", "ann", "bob", `"id":"6","text":"done",`+reply) +
			line("received", "ann", "bob", `"id":"7","text":"more",`+reply) +
			line("sent", "bob", "cy", `"id":"8","text":"swept","reply_to":"0000002","thread":"0000002","recipients":["cy"]`))
		w.printed(want + "21:45 ann -> bob  [request 000001: answered]\n  | done\n" + shown("more") + "21:45 bob -> cy  [request 000002: answered]\n  | swept\n")
	})
}
