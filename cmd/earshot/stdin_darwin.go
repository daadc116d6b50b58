package main

import "os"

// bytesInPipe returns how much a pipe or socket holds, which macOS gives as its size.
func bytesInPipe(pipe *os.File) int {
	info, err := pipe.Stat()
	if err != nil {
		return 0
	}
	return int(info.Size())
}
