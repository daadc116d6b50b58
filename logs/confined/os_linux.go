package confined

import "golang.org/x/sys/unix"

// passThrough opens a folder only to reach what is in it, which a mount need not be told of.
const passThrough = unix.O_PATH

// openLinkless opens a path that has no link anywhere, as most have not, in one system call in place of three.
// If that settles nothing, as with a root that is a link or before Linux 5.6, the error is not ENOENT.
func openLinkless(path string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flags&unix.O_CREAT != 0 {
		how.Mode = 0o600
	}
	return unix.Openat2(unix.AT_FDCWD, path, &how)
}
