package main

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

// bytesInPipe returns how much a pipe holds, without reading it.
func bytesInPipe(pipe *os.File) int {
	var count uint32
	_, _, _ = peekNamedPipe.Call(pipe.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&count)), 0)
	return int(count)
}
