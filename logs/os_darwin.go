package logs

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func pidScope() string {
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return boot
}

func inspect(pid int) (started string, _ Liveness) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	switch {
	case err != nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH):
		return "", Dead
	case err != nil:
		return "", Unknown
	case info.Proc.P_stat == zombie:
		return "", Dead
	}
	return strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), Alive
}

var (
	freshSize = statSize
	syncData  = (*os.File).Sync
)

// syncNames only hands a directory to the drive. File.Sync would also empty the drive's cache (F_FULLFSYNC),
// which is slow. The log's own sync does that afterwards, outside the lock, for all that was handed over.
func syncNames(dir *os.File) error { return os.NewSyscallError("fsync", unix.Fsync(int(dir.Fd()))) }
