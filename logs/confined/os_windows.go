package confined

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/windows"
)

func (p Path) openAny(flags int) (file *os.File, err error) {
	err = p.inRoot(func(root *os.Root) error {
		file, err = root.OpenFile(p.name, flags, 0o600)
		return err
	})
	return file, err
}

func (p Path) open(flags int) (*os.File, error) {
	file, err := p.openAny(flags)
	if err != nil {
		return nil, err
	}
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	if err == nil {
		err = p.check(info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY == 0, uint64(info.NumberOfLinks))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (p Path) openDir() (*os.File, error) { return p.openAny(os.O_RDONLY) }

func (p Path) readStart(buffer []byte) (int, error) {
	file, err := p.open(os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	n, err := file.Read(buffer)
	if errors.Is(err, io.EOF) {
		return 0, nil
	}
	return n, err
}

func (p Path) link(to Path) error {
	return p.inRoot(func(root *os.Root) error { return root.Link(p.name, to.name) })
}

func (p Path) remove() error {
	err := p.inRoot(func(root *os.Root) error { return root.Remove(p.name) })
	if errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		// The root has reached the file, but the system lacks the call with which it deletes. A lock must still go.
		return os.Remove(p.String())
	}
	return err
}
