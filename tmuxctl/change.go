package tmuxctl

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/GianlucaP106/gotmux/gotmux"
)

// change sends a script through gotmux, to a server that has just answered.
//
// gotmux has no timeout and does not reveal its process. Linux lists a process's children,
// so a client that hangs can be found and killed. Where there is no such list, change is the same as run.
func (s Session) change(ctx context.Context, script ...command) (string, error) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil || InWSL { // Wine shows Windows programs a /proc
		return s.run(ctx, script...)
	}
	args := append(s.serverFlags(), arguments(script)...)
	var out string
	failure := make(chan error, 1)
	go func() {
		var err error
		out, err = new(gotmux.Tmux).Command(args...)
		failure <- err
	}()
	select {
	case err := <-failure:
		if err != nil {
			return "", refusal("it refused to change the session " + s.name())
		}
		return out, nil
	case <-ctx.Done():
	}
	// The client may be just about to start, and takes a moment to go.
	for try, seen := 0, false; try < 100 && len(failure) == 0; try++ {
		found := killChild(args)
		if seen && !found {
			break
		}
		seen = found
		time.Sleep(5 * time.Millisecond)
	}
	return "", unanswered(ctx)
}

// killChild kills the children of this process that have these arguments, and reports whether there were any.
func killChild(args []string) (found bool) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			line, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if !strings.HasSuffix(string(line), strings.Join(args, "\x00")+"\x00") {
				continue
			}
			pid, _ := strconv.Atoi(child)
			process, _ := os.FindProcess(pid) // which cannot fail on Linux
			_ = process.Kill()                // it may have ended by itself
			found = true
		}
	}
	return found
}
