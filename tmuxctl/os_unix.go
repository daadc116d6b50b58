//go:build unix

package tmuxctl

import (
	"os"
	"strconv"
	"sync"
	"syscall"
)

// withholdInheritedFiles keeps descriptors that this process was started with
// from its children. A tmux server would hold such a pipe open for good, and
// whoever reads the other end would wait as long.
var withholdInheritedFiles = sync.OnceFunc(func() {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	// Only the names: on macOS, ReadDir examines each entry, and gives up at the first that is a kqueue.
	open, _ := folder.Readdirnames(0)
	for _, name := range open {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
})

var windowless *syscall.SysProcAttr

func hasDistribution() bool { return false }
