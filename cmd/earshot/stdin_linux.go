package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// bytesInPipe returns how much a pipe or socket holds, without reading it.
func bytesInPipe(pipe *os.File) int {
	count, _ := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return int(count)
}
