//go:build unix && !linux

package confined

import "golang.org/x/sys/unix"

const passThrough = unix.O_RDONLY

func openLinkless(string, int) (int, error) { return 0, unix.ENOSYS }
