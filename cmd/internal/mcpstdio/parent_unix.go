//go:build unix

package mcpstdio

import "os"

// parentEndedFunc returns a function that reports whether this process's parent has ended.
// An orphan gets a new parent. In a container the id is 0 or 1, and never changes.
func parentEndedFunc() func() bool {
	original := os.Getppid()
	return func() bool { return os.Getppid() != original }
}
