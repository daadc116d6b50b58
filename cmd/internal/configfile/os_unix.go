//go:build unix

package configfile

import (
	"io/fs"
	"os"
	"syscall"
)

// isOnlyName reports whether a file has no other hard links.
func isOnlyName(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1
}

func copyOwner(name string, from fs.FileInfo) error {
	stat := from.Sys().(*syscall.Stat_t)
	return os.Lchown(name, int(stat.Uid), int(stat.Gid))
}
