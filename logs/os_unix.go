//go:build unix

package logs

import (
	"errors"
	"syscall"

	"earshot/logs/confined"
)

func syncDir(path confined.Path) error {
	dir, err := path.OpenDir()
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some mounts cannot sync a directory.
	if err := syncNames(dir); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func isBusy(error) bool { return false }
