//go:build unix

package confined

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Each send opens, links and removes some twenty files. An os.Root that is opened for each takes
// three times the system calls, and one that is kept would stay with a folder that was moved away.

// A place is a path whose last part alone is left to resolve.
type place struct {
	dir  int
	name string
}

func (at place) close() {
	if at.dir != unix.AT_FDCWD {
		_ = unix.Close(at.dir)
	}
}

func (at place) open(flags int) (int, error) {
	return despiteSignals(func() (int, error) {
		return unix.Openat(at.dir, at.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	})
}

// locate opens the folders on the way to p. O_NOFOLLOW guards only a path's last part, so the first of them goes with the root.
func (p Path) locate() (place, error) {
	if !filepath.IsLocal(p.name) {
		return place{}, fs.ErrInvalid
	}
	if folder, name := filepath.Split(p.name); folder != "" {
		if dir, err := openLinkless(p.root+separator+folder, unix.O_DIRECTORY|passThrough); err == nil {
			return place{dir: dir, name: name}, nil
		}
	}
	first, rest, more := strings.Cut(p.name, separator)
	at := place{dir: unix.AT_FDCWD, name: p.root + separator + first}
	for more {
		dir, err := at.open(unix.O_DIRECTORY | passThrough)
		at.close()
		if err != nil {
			return place{}, err
		}
		at.dir = dir
		at.name, rest, more = strings.Cut(rest, separator)
	}
	return at, nil
}

func (p Path) openAny(flags int) (int, error) {
	if filepath.IsLocal(p.name) {
		fd, err := openLinkless(p.root+separator+p.name, flags)
		if err == nil || errors.Is(err, unix.ENOENT) {
			return fd, err
		}
	}
	at, err := p.locate()
	if err != nil {
		return 0, err
	}
	defer at.close()
	return at.open(flags)
}

func (p Path) openRegular(flags int) (int, error) {
	fd, err := p.openAny(flags | unix.O_NONBLOCK | unix.O_NOCTTY)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	_, err = despiteSignals(func() (int, error) { return 0, unix.Fstat(fd, &stat) })
	if err == nil {
		err = p.check(stat.Mode&unix.S_IFMT == unix.S_IFREG, uint64(stat.Nlink)) //nolint:unconvert // its type differs between systems
	}
	if err != nil {
		_ = unix.Close(fd)
	}
	return fd, err
}

func (p Path) open(flags int) (*os.File, error) {
	fd, err := p.openRegular(flags)
	if err != nil {
		return nil, err
	}
	// With O_NONBLOCK left on, os would offer the file to the network poller.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&unix.O_APPEND)
	return os.NewFile(uintptr(fd), p.String()), nil
}

func (p Path) openDir() (*os.File, error) {
	fd, err := p.openAny(unix.O_RDONLY | unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p.String()), nil
}

// readStart does without an [os.File], which would double the cost of reading a few hundred bytes.
func (p Path) readStart(buffer []byte) (int, error) {
	fd, err := p.openRegular(unix.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return despiteSignals(func() (int, error) { return unix.Read(fd, buffer) })
}

func (p Path) link(to Path) error {
	old, err := p.locate()
	if err != nil {
		return err
	}
	defer old.close()
	at, err := to.locate()
	if err != nil {
		return err
	}
	defer at.close()
	_, err = despiteSignals(func() (int, error) { return 0, unix.Linkat(old.dir, old.name, at.dir, at.name, 0) })
	return err
}

func (p Path) remove() error {
	at, err := p.locate()
	if err != nil {
		return err
	}
	defer at.close()
	_, err = despiteSignals(func() (int, error) { return 0, unix.Unlinkat(at.dir, at.name, 0) })
	if err != nil && unix.Unlinkat(at.dir, at.name, unix.AT_REMOVEDIR) == nil {
		return nil
	}
	return err
}

func despiteSignals(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
