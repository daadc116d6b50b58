package process

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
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

func allPIDs() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // a small Linux has no ps
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		pids = append(pids, pid)
	}
	return pids
}

// GroupRuns reports whether a process group has a member that has not ended. Signal 0 would
// also count an orphan that awaits its reaping, which a container's first process may never do.
func GroupRuns(leader int) bool {
	return slices.ContainsFunc(allPIDs(), func(pid int) bool {
		group, _ := syscall.Getpgid(pid)
		return group == leader && !strings.Contains(readProc(pid, "status"), "\nState:\tZ")
	})
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	for _, pid := range allPIDs() {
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

// Variable returns one variable of the environment that a process started with, or "".
func Variable(pid int, name string) string {
	return VariableIn(strings.Split(readProc(pid, "environ"), "\x00"), name)
}
