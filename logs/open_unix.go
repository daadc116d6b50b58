//go:build unix

package logs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// openFile spares the calls with which os.OpenFile would offer the file to the network poller.
func openFile(path string, flags int) (*os.File, error) {
	fd, err := open(path, flags)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func open(path string, flags int) (fd int, err error) {
	fd, err = despiteSignals(func() (int, error) { return syscall.Open(path, flags|syscall.O_CLOEXEC, 0o600) })
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// readOnce does without an [os.File], which would double the cost of reading a few hundred bytes.
func readOnce(path string, buffer []byte) (int, error) {
	fd, err := open(path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer syscall.Close(fd)
	n, err := despiteSignals(func() (int, error) { return syscall.Read(fd, buffer) })
	if err != nil {
		return 0, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return n, nil
}

func despiteSignals(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
