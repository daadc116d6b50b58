package confined

import "golang.org/x/sys/unix"

// passThrough opens a folder only to reach what is in it, which a mount need not be told of.
const passThrough = unix.O_PATH
