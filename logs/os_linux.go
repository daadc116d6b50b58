package logs

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"earshot/logs/confined"
)

func pidScope() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	// A /proc mounted for another namespace numbers processes differently.
	if me, _ := os.Readlink("/proc/self"); me != strconv.Itoa(os.Getpid()) || len(boot) == 0 || namespace == "" {
		return ""
	}
	return string(bytes.TrimSpace(boot)) + "/" + namespace
}

func inspect(pid int) (started string, _ Liveness) {
	stat, err := ReadLineFile(confined.Root("/proc/"+strconv.Itoa(pid)).Join("stat"), make([]byte, 512))
	if err != nil {
		if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			return "", Dead
		}
		return "", Unknown
	}
	// Fields are counted from the end of the program's name, which may hold spaces.
	const (
		stateField = 0
		startField = 19
	)
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	switch {
	case len(fields) <= startField:
		return "", Unknown
	case fields[stateField] == "Z" || fields[stateField] == "X":
		return "", Dead
	}
	return fields[startField], Alive
}

// freshSize goes past the attribute cache with which FUSE and network mounts hide appends.
func freshSize(file *os.File) (int64, error) {
	// Reads end at the cached size, and the kernel ignores a refresh that overlaps another, or a write.
	for pause := time.Microsecond; ; pause *= 2 {
		fresh, freshErr := statxSize(file, unix.AT_STATX_FORCE_SYNC)
		cached, cachedErr := statxSize(file, unix.AT_STATX_DONT_SYNC)
		if freshErr != nil || cachedErr != nil {
			return statSize(file) // WSL 1 has no statx
		}
		if cached >= fresh || pause > time.Second {
			return min(fresh, cached), nil
		}
		time.Sleep(pause)
	}
}

func statxSize(file *os.File, syncMode int) (int64, error) {
	var stat unix.Statx_t
	err := unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH|syncMode, unix.STATX_SIZE, &stat)
	return int64(stat.Size), err
}

func syncData(file *os.File) error {
	return os.NewSyscallError("fdatasync "+file.Name(), unix.Fdatasync(int(file.Fd())))
}

func syncNames(dir *os.File) error { return dir.Sync() }
