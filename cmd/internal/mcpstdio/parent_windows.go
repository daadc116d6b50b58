package mcpstdio

import (
	"os"
	"sync/atomic"
)

// parentEndedFunc returns a function that reports whether this process's parent has ended.
// On Windows an orphan keeps its parent's id, but any process can be waited for.
func parentEndedFunc() func() bool {
	var ended atomic.Bool
	go func() {
		parent, err := os.FindProcess(os.Getppid())
		if err != nil {
			return
		}
		_, err = parent.Wait()
		ended.Store(err == nil)
	}()
	return ended.Load
}
