package logs

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"earshot/logs/confined"
)

func pidScope() string {
	host, err := os.Hostname()
	if err != nil {
		return ""
	}
	// Two machines can have one name.
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Cryptography`, registry.QUERY_VALUE|registry.WOW64_64KEY)
	if err != nil {
		return ""
	}
	defer key.Close()
	machine, _, _ := key.GetStringValue("MachineGuid")
	return "windows/" + host + "/" + machine
}

func inspect(pid int) (started string, _ Liveness) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return "", Dead
	}
	if err != nil {
		return "", Unknown
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if event, _ := windows.WaitForSingleObject(process, 0); event == windows.WAIT_OBJECT_0 {
		return "", Dead
	}
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &exited, &kernel, &user); err != nil {
		return "", Unknown
	}
	return strconv.FormatInt(created.Nanoseconds(), 10), Alive
}

var (
	freshSize = statSize
	syncData  = (*os.File).Sync
)

// syncDir has nothing to do: NTFS journals a new name together with the file's first flush.
func syncDir(confined.Path) error { return nil }

// isBusy reports that another process has the file open, as a waiter does while
// it reads a lock, or is deleting it, which Windows mostly reports as access denied.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_DELETE_PENDING) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}
