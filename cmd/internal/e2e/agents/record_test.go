//go:build full && linux

package agents

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

// recording is the file in a world's home that gets a line for each payload.
const recording = "recording"

// tap stands in for earshot, and copies what hooks give it. It becomes earshot, so that the CLI is still the parent.
const tap = `#!/bin/bash
case $1 in
hook)
	input=$(cat)
	echo "command $input" >>RECORDING
	exec BINARY "$@" <<<"$input";;
mcp)
	exec BINARY "$@" < <(tee >(sed -un '/"name":"hook"/s/^/tool /p' >>RECORDING));;
esac
exec -a "$0" BINARY "$@"
`

// pluginTap takes the place of pluginWrite.
const (
	pluginWrite = "follower.socket.write("
	pluginTap   = `
import { appendFileSync } from "node:fs"
function tap(socket, line) {
  appendFileSync("RECORDING", "plugin " + line)
  socket.write(line)
}
`
)

func (w *world) setupWithTaps() {
	fill := strings.NewReplacer("RECORDING", filepath.Join(w.Home, recording), "BINARY", testenv.Binary).Replace
	w.write("bin/earshot", fill(tap))
	program := filepath.Join(w.Home, "bin/earshot")
	testenv.Must(w.T, os.Chmod(program, 0o700))
	w.sh(program + " setup " + strings.Join(w.setupFlags, " "))
	testenv.Must(w.T, fs.WalkDir(os.DirFS(w.Home), ".", func(name string, _ fs.DirEntry, err error) error {
		if script := w.read(name); strings.HasSuffix(name, "js") && strings.Contains(script, pluginWrite) {
			w.write(name, strings.Replace(script, pluginWrite, "tap(follower.socket, ", 1)+fill(pluginTap))
		}
		return err
	}))
}

// heading begins the next part of the recording, once the last has ended.
func (t *terminal) heading(text string) {
	t.awaitActivity(mesh.Idle)
	time.Sleep(time.Second)
	t.sh(fmt.Sprintf(`printf '\n== %s\n' >>~/%s`, text, recording))
}

func TestRecordHooks(t *testing.T) {
	if os.Getenv("EARSHOT_TEST_RECORD") == "" {
		t.Skip("with EARSHOT_TEST_RECORD=1, it rewrites clis/testdata/hooks")
	}
	for _, cli := range picked() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, cli)
			w.setupWithTaps()
			w.write(recording, "== The first prompt\n")
			bob := w.open("bob", cli)
			bob.prompt("hello")

			bob.heading("A bell, and a tool call")
			w.Run("send", cli, "note:one")
			bob.awaitMail("note:one")

			bob.heading("A dialog that is approved")
			showsADialog(bob)
			if bob.asksTwice() {
				bob.heading("Two dialogs at once")
				showsTwoDialogs(bob)
			}

			bob.heading("An API error")
			failsATurn(bob)
			bob.heading("An interruption")
			interruptsATurn(bob)
			if cli == "claude" {
				bob.heading("Compaction")
				compacts(bob)
			}
			time.Sleep(time.Second)

			anonymous := strings.NewReplacer(w.Home, "/home/ann", filepath.Base(w.Root), "world", cache, "/opt")
			file := filepath.Join("../../clis/testdata/hooks", cli+".txt")
			testenv.Must(t, os.WriteFile(file, []byte(anonymous.Replace(w.read(recording))), 0o600))
		})
	}
}
