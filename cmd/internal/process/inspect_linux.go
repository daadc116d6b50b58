package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// readProc returns "" for a process that is gone or hidden.
func readProc(pid int, name string) string {
	content, _ := os.ReadFile(procPath(pid, name))
	return string(content)
}

// Args returns a process's arguments without its program, if they can be seen.
func Args(pid int) []string {
	return strings.Split(strings.TrimRight(readProc(pid, "cmdline"), "\x00"), "\x00")[1:]
}

// ParentOf returns 0 if the parent is not known.
func ParentOf(pid int) (parent int) {
	_, rest, _ := strings.Cut(readProc(pid, "status"), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	folders, _ := filepath.Glob("/proc/[0-9]*") // a small Linux has no ps
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		parent := ParentOf(pid)
		children[parent] = append(children[parent], pid)
	}
	return children
}

// OnTerminal reports whether a process's input and output are both a terminal.
func OnTerminal(pid int) bool {
	input, _ := os.Readlink(procPath(pid, "fd/0"))
	output, _ := os.Readlink(procPath(pid, "fd/1"))
	return isTerminal(input) && isTerminal(output)
}

// ShowsNoUI reports that a process's terminal reads whole lines, as it does once a full-screen program has given it back.
func ShowsNoUI(pid int) bool {
	terminal, err := unix.Open(procPath(pid, "fd/0"), unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	modes, err := unix.IoctlGetTermios(terminal, unix.TCGETS)
	return err == nil && modes.Lflag&unix.ICANON != 0
}

// Folder returns a process's working folder, or "".
func Folder(pid int) string {
	folder, _ := os.Readlink(procPath(pid, "cwd"))
	return folder
}

// Variable returns one variable of the environment that a process started with, or "".
func Variable(pid int, name string) string {
	return start{env: strings.Split(readProc(pid, "environ"), "\x00")}.variable(name)
}

// Running lists the processes whose program's name begins with a prefix.
func Running(prefix string) []int {
	var pids []int
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if strings.HasPrefix(readProc(pid, "comm"), prefix) {
			pids = append(pids, pid)
		}
	}
	return pids
}
