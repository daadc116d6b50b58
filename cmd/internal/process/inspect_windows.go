package process

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// query fills in one class of information about a process, and reports whether it could.
func query(pid int, class int32, into unsafe.Pointer, size uintptr) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	return windows.NtQueryInformationProcess(process, class, into, uint32(size), nil) == nil
}

// Args returns a process's arguments without its program, if they can be seen.
func Args(pid int) []string {
	line := new(struct {
		windows.NTUnicodeString
		text [1 << 15]uint16
	})
	if !query(pid, windows.ProcessCommandLineInformation, unsafe.Pointer(line), unsafe.Sizeof(*line)) {
		return nil
	}
	words, _ := windows.DecomposeCommandLine(line.String())
	return words[min(1, len(words)):]
}

// ParentOf returns 0 if the parent is not known.
func ParentOf(pid int) int {
	var info windows.PROCESS_BASIC_INFORMATION
	query(pid, windows.ProcessBasicInformation, unsafe.Pointer(&info), unsafe.Sizeof(info))
	return int(info.InheritedFromUniqueProcessId)
}

// OnTerminal is false, because Windows does not show what another process's handles are.
func OnTerminal(int) bool { return false }

// Variable is not known on Windows.
func Variable(int, string) string { return "" }
