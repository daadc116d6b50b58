//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func filesThatHold(e *testenv.Env, text string) (paths []string) {
	testenv.Must(e.T, filepath.WalkDir(e.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.Contains(contentOf(path), text) {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

func TestRedactTakesASecretOutOfTheFolderUnderRunningAgents(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann, bob := e.Agent("ann"), e.Agent("bob")
	id := ann.Call("send", testenv.Args{"to": "bob", "text": "use the key hunter2", "expect_reply": true}).ID
	ann.Send("bob", "and hurry")

	if out := e.Try("redact", id, "01KDB3V9QH00F8Z6T2M4X7C5NW"); out.Code != 2 || len(filesThatHold(e, "hunter2")) != 2 {
		t.Fatalf("with an unknown id: %+v", out)
	}
	out := e.Try("redact", id)
	expectTexts(t, out.Stdout, "redacted 1 message in 2 files")
	expectTexts(t, out.Stderr, "quotations", "transcripts", "linked machines")
	wantEqual(t, "files with the secret", filesThatHold(e, "hunter2"), nil)
	wantEqual(t, "the request", e.JSON("requests").Requests[0].Text, "[redacted]")
	wantTexts(t, bob.Call("messages", nil), "[redacted]", "and hurry")
}

func TestRedactThatIsKilledAtAnyWriteDamagesNothingAndCanBeFinished(t *testing.T) {
	t.Parallel()
	strace, err := exec.LookPath("strace")
	if err != nil {
		t.Skip("needs strace")
	}
	// The escapes make three writes of each of the two copies.
	for write := 1; write <= 6; write++ {
		e := testenv.New(t)
		e.Run("send", "bob", "before")
		id := e.JSON("send", "bob", "the key is \"hunter2\"\n").ID
		e.Run("send", "bob", "after")
		kill := fmt.Sprintf("inject=pwrite64:signal=KILL:when=%d", write)
		logs := []string{"-P", e.Log("bob"), "-P", e.Log("script")}
		out := e.Finish(e.Program(strace, append(logs, "-f", "-o", "/dev/null", "-e", kill, testenv.Binary, "redact", id)...))
		if strings.Contains(out.Stderr, "ptrace") {
			t.Skip(out.Stderr)
		}
		if write == 1 && out.Code == 0 { // strace counts for each thread, so a later write may be missed
			t.Fatalf("it was not killed: %+v", out)
		}

		expectTexts(t, e.Run("check"), "no damaged lines")
		e.Run("redact", id)
		wantEqual(t, "files with the secret", filesThatHold(e, "hunter2"), nil)
		wantTexts(t, e.JSON("messages", "--as", "bob"), "before", "[redacted]", "after")
	}
}

func TestASearchAndItsIDsLeaveNoCopyOfASecret(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	text := "use the key hunter2 " + strings.Repeat("x", 4096)
	// A limit on the size of files tears the line, as a full disk does.
	if out := e.Finish(e.Program("sh", "-c", `ulimit -f 2; exec "$@"`, "sh", testenv.Binary, "send", "bob", text)); out.Code == 0 {
		t.Fatalf("the send did not fail: %+v", out)
	}
	wantEqual(t, "files with the secret", filesThatHold(e, "hunter2"), []string{e.Log("bob")})
	e.Run("redact", e.JSON("send", "bob", text).ID)
	wantEqual(t, "files with the secret", filesThatHold(e, "hunter2"), nil)

	ping := e.JSON("ping", "the key is now hunter2").ID
	expectTexts(t, e.Try("history", "--search", "hunter2").Stderr, "also in", ping)
}
