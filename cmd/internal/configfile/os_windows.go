package configfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// isOnlyName reports whether a file has no other hard links.
func isOnlyName(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	err = syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return err == nil && info.NumberOfLinks == 1
}

// copyOwner always fails, so an existing file is written in place and keeps its
// access list. A new one inherits its folder's.
func copyOwner(string, fs.FileInfo) error { return errors.ErrUnsupported }
