package tmuxctl

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/GianlucaP106/gotmux/gotmux"
)

// change sends a script through gotmux, to a server that has just answered.
//
// gotmux has no timeout and does not reveal its process. Linux lists each
// thread's children, so the call gets a thread to itself, and a client that hangs
// can be found and killed. Where there is no such list, change is the same as run.
func (s Session) change(ctx context.Context, script ...command) (string, error) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil || InWSL { // Wine shows Windows programs a /proc
		return s.run(ctx, script...)
	}
	type result struct {
		out string
		err error
	}
	threads := make(chan thread)
	results := make(chan result, 1)
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		threads <- currentThread()
		out, err := new(gotmux.Tmux).Command(append(s.serverFlags(), arguments(script)...)...)
		results <- result{out: out, err: err}
		<-returned // until then, nobody else may start a child on this thread
	}()
	caller := <-threads

	select {
	case got := <-results:
		if got.err != nil {
			return "", refusal("it refused to change the session " + s.name())
		}
		return got.out, nil
	case <-ctx.Done():
		caller.killNewChild()
		return "", unanswered(ctx)
	}
}

// A thread is one of this process's, and the children that it had at some moment.
type thread struct {
	childrenFile string
	earlier      []string
}

func currentThread() thread {
	path, _ := os.Readlink("/proc/thread-self")
	t := thread{childrenFile: "/proc/" + path + "/children"}
	t.earlier = t.children()
	return t
}

func (t thread) children() []string {
	list, _ := os.ReadFile(t.childrenFile)
	return strings.Fields(string(list))
}

// killNewChild kills the first child that the thread has started since, and waits
// a moment for it to go. The child may also be just about to start.
func (t thread) killNewChild() {
	killed := ""
	for range 100 {
		children := t.children()
		if killed != "" && !slices.Contains(children, killed) {
			return
		}
		i := slices.IndexFunc(children, func(pid string) bool { return !slices.Contains(t.earlier, pid) })
		if killed == "" && i >= 0 {
			killed = children[i]
			kill(killed)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func kill(pid string) {
	number, err := strconv.Atoi(pid)
	if err != nil {
		return
	}
	if process, err := os.FindProcess(number); err == nil {
		_ = process.Kill() // it may have ended by itself
		_ = process.Release()
	}
}
