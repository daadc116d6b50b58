package host

import (
	"encoding/json"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/cli"
)

// A sandbox that can only read the home folder can still connect to the hooks' socket.
func TestOnlyAHookCommandCanSayWhatADialogAsks(t *testing.T) {
	home, err := os.MkdirTemp("", "hook") // for a short path
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	heard := make(chan Event, 1)
	go func() {
		_ = HookCommandsAt("key")(t.Context(), func(event Event) Answer {
			heard <- event
			return Answer{}
		})
	}()
	asks := Event{Name: "dialog", Tool: "shell", Input: "ls", Folder: "/shop"}

	conn, err := net.Dial("unix", HookSocket("key"))
	for tries := 0; err != nil && tries < 1000; tries++ {
		time.Sleep(10 * time.Millisecond)
		conn, err = net.Dial("unix", HookSocket("key"))
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = json.NewEncoder(conn).Encode(asks)
	if got := <-heard; got != (Event{Name: "dialog"}) {
		t.Errorf("a bare connection has told %+v", got)
	}
	conn.Close()

	read := func(*json.Decoder) (HookCall, error) { return HookCall{Event: asks, Keys: []string{"key"}}, nil }
	_, _ = CLIs{{Info: &cli.Info{Name: "some"}, ReadHook: read}}.RelayHook("some", strings.NewReader(""))
	if got := <-heard; got != asks {
		t.Errorf("the hook command has told %+v", got)
	}
}
