// Package confined reaches the files in a folder that others can write to.
//
// The folder itself may be a link, but no link in it is followed out of it, whenever that is put there.
// Nothing is kept open between calls, so the folder can be replaced at any time.
package confined

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// A Path is a file or folder in a root. What is made through it is private to its user.
type Path struct {
	root string
	name string // relative to root, which is "."
	// manyNames lets the file have hard links.
	manyNames bool
}

// Root returns the folder that the paths joined to it cannot leave.
func Root(dir string) Path { return Path{root: filepath.Clean(dir), name: "."} }

// Join returns a path below p.
func (p Path) Join(name string) Path { return Path{root: p.root, name: filepath.Join(p.name, name)} }

// Dir returns the folder that holds p.
func (p Path) Dir() Path { return Path{root: p.root, name: filepath.Dir(p.name)} }

// WithHardLinks is for a file that has other names by design. Its content may be that of a file outside, so never show it.
func (p Path) WithHardLinks() Path {
	p.manyNames = true
	return p
}

// String returns the path for showing. To open that would follow links.
func (p Path) String() string { return filepath.Join(p.root, p.name) }

// Open is [os.OpenFile] for a regular file that has no other name. It never waits for a pipe or a device.
// Do not pass O_TRUNC, which would act before the file is checked.
func (p Path) Open(flags int) (*os.File, error) {
	file, err := p.open(flags)
	return file, p.explain("open", err)
}

// ReadStart reads the start of a file into buffer, with as few system calls as will do.
func (p Path) ReadStart(buffer []byte) (int, error) {
	n, err := p.readStart(buffer)
	return n, p.explain("read", err)
}

// ReadFile returns a file's content, up to a size that none of ours reaches.
func (p Path) ReadFile() ([]byte, error) {
	const most = 64 << 20
	file, err := p.Open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// WriteFile replaces a file's content in place, or makes the file and its folder.
func (p Path) WriteFile(content []byte) error {
	if err := p.Dir().MkdirAll(); err != nil {
		return err
	}
	file, err := p.Open(os.O_WRONLY | os.O_CREATE)
	if err != nil {
		return err
	}
	err = file.Truncate(0)
	if err == nil {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Close())
}

// CreateFile is [Path.WriteFile] for a file that must be new, in a folder that exists. A failure leaves no file.
func (p Path) CreateFile(content []byte) error {
	file, err := p.WithHardLinks().Open(os.O_WRONLY | os.O_CREATE | os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = p.Remove()
	}
	return err
}

// OpenDir opens a folder, to list or sync it.
func (p Path) OpenDir() (*os.File, error) {
	dir, err := p.openDir()
	return dir, p.explain("open", err)
}

// List returns the entries of a folder, in no order.
func (p Path) List() ([]fs.DirEntry, error) {
	dir, err := p.OpenDir()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// MkdirAll makes a folder and those above it, the root too.
func (p Path) MkdirAll() error {
	if err := os.MkdirAll(p.root, 0o700); err != nil {
		return err
	}
	return p.explain("mkdir", p.inRoot(func(root *os.Root) error { return root.MkdirAll(p.name, 0o700) }))
}

// Rename moves p to another path in its root.
func (p Path) Rename(to Path) error {
	return p.explain("rename", p.inRoot(func(root *os.Root) error { return root.Rename(p.name, to.name) }))
}

// Link gives p another name in its root.
func (p Path) Link(to Path) error { return to.Dir().explain("link in", p.link(to)) }

// Remove deletes a file or an empty folder. Of a link, it deletes the link.
func (p Path) Remove() error { return p.explain("remove", p.remove()) }

func (p Path) inRoot(do func(*os.Root) error) error {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

// ErrRefused matches the error for a link, or for what is no regular file.
var ErrRefused = errors.New("not a file of the folder's own")

type refusal string

func (r refusal) Error() string { return string(r) }

func (r refusal) Is(target error) bool { return target == ErrRefused }

// check refuses a file that was opened, by its type and its count of names.
func (p Path) check(isRegular bool, names uint64) error {
	switch {
	case !isRegular:
		return refusal(fmt.Sprintf("%s is not a regular file: remove it", p))
	case names > 1 && !p.manyNames:
		return refusal(fmt.Sprintf("%s is a hard link, whose other name may be outside %s: remove it or, if you made the link, put a copy in its place", p, p.root))
	}
	return nil
}

// explain names the link or the pipe on the way to p, if there is one. Systems report those with errors that mislead.
func (p Path) explain(op string, err error) error {
	if err == nil || errors.Is(err, ErrRefused) {
		return err
	}
	isOrdinary := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) && op != "mkdir"
	if !isOrdinary && p.name != "." {
		step := Root(p.root)
		for part := range strings.SplitSeq(p.name, separator) {
			step = step.Join(part)
			info, missing := os.Lstat(step.String())
			switch {
			case missing != nil:
			case info.Mode()&fs.ModeSymlink != 0:
				return refusal(fmt.Sprintf("%s is a link, and none in %s is followed: remove it or, if you made it, move what it points to into its place", step, p.root))
			case !info.IsDir() && !info.Mode().IsRegular():
				return step.check(false, 1)
			}
		}
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}
