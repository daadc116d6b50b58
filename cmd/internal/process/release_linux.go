package process

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseCode takes this program's code out of its resident memory. What runs again comes
// back from the page cache, so a server that calls it once keeps only the code that it uses,
// and not that of every library whose init has run.
func ReleaseCode() {
	here := reflect.ValueOf(ReleaseCode).Pointer()
	maps, _ := os.ReadFile("/proc/self/maps")
	for mapping := range strings.Lines(string(maps)) {
		var start, end uintptr
		var permissions string
		_, _ = fmt.Sscanf(mapping, "%x-%x %s", &start, &end, &permissions)
		isFromFile := strings.Contains(mapping, "/") // a packer's unpacked code would not come back
		if start <= here && here < end && permissions == "r-xp" && isFromFile {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // a failure only leaves it resident
		}
	}
}
