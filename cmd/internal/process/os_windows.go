package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// isolate keeps cmd away from this console and its Ctrl-C, and from cmd.exe.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		cmd.Err = errors.Join(cmd.Err, bypassBatch(cmd))
	}
}

// bypassBatch runs what one of npm's batch files would run. Left to cmd.exe,
// quotes and & in the arguments would be read as commands.
func bypassBatch(cmd *exec.Cmd) error {
	batch, err := os.ReadFile(cmd.Path)
	if err != nil {
		return err
	}
	match := regexp.MustCompile(`"%~?dp0%?\\([^"]+)"\s+%\*`).FindSubmatch(batch)
	if match == nil {
		return throughCmd(cmd)
	}
	dir := filepath.Dir(cmd.Path)
	cmd.Path = filepath.Join(dir, string(match[1]))
	cmd.Args[0] = cmd.Path
	if strings.EqualFold(filepath.Ext(cmd.Path), ".exe") {
		return nil
	}
	node, err := exec.LookPath(filepath.Join(dir, "node.exe"))
	if err != nil {
		node, err = exec.LookPath("node.exe")
	}
	cmd.Path = node
	cmd.Args = append([]string{node}, cmd.Args...)
	return err
}

// throughCmd starts cmd.exe itself. Left to Windows, it would strip the wrong
// quotes from a line in which both the path and an argument have spaces.
func throughCmd(cmd *exec.Cmd) error {
	line := `"` + cmd.Path + `"`
	for _, arg := range cmd.Args[1:] {
		if strings.ContainsAny(arg, "\"%!^&|<>\r\n") {
			return fmt.Errorf("%s is a batch file, which would misread its arguments; name the program that it starts instead", cmd.Path)
		}
		line += " " + syscall.EscapeArg(arg)
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /s /c "` + line + `"`
	return err
}

// runGuarded has no guard on Windows.
func runGuarded(cmd *exec.Cmd) error { return cmd.Run() }

// killTree ends a process and its descendants.
func killTree(root *os.Process) error {
	children := map[uint32][]uint32{}
	if snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0); err == nil {
		entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
		err := windows.Process32First(snapshot, &entry)
		for err == nil {
			children[entry.ParentProcessID] = append(children[entry.ParentProcessID], entry.ProcessID)
			err = windows.Process32Next(snapshot, &entry)
		}
		_ = windows.CloseHandle(snapshot)
	}
	killFrom(uint32(root.Pid), 0, children)
	return nil
}

func killFrom(pid uint32, parentBorn int64, children map[uint32][]uint32) {
	process, err := windows.OpenProcess(windows.PROCESS_TERMINATE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return
	}
	defer func() { _ = windows.CloseHandle(process) }()
	// Windows reuses ids and never updates a parent's: an older "child" is a stranger.
	var born, unused windows.Filetime
	err = windows.GetProcessTimes(process, &born, &unused, &unused, &unused)
	if err != nil || born.Nanoseconds() < parentBorn {
		return
	}
	_ = windows.TerminateProcess(process, 1)
	for _, child := range children[pid] {
		killFrom(child, born.Nanoseconds(), children)
	}
}

// ParentReads is false because Windows has no tmux panes.
func ParentReads(string) bool { return false }

// WithholdFiles does nothing, since a program inherits only the handles that it is given.
func WithholdFiles() {}
