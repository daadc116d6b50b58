//go:build unix

package pane

import (
	"os"
	"syscall"
)

// createPipe makes a named pipe. It is opened for reading too, so that it need not wait for a reader.
func createPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// openPipe does not wait for a writer. If that has died, the pipe reads as empty.
func openPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(fd, false) // on macOS the poller would miss the writer's end
	return os.NewFile(uintptr(fd), path), err
}
