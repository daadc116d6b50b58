//go:build unix && !linux

package process

import (
	"os/exec"
	"strconv"
	"strings"
)

// ps returns the words of one column, or none for a process that is gone.
func ps(pid int, column string) []string {
	out, _ := exec.Command("/bin/ps", "-ww", "-o", column+"=", "-p", strconv.Itoa(pid)).Output()
	return strings.Fields(string(out))
}

// Args returns a process's arguments without its program. One that holds spaces comes as several.
func Args(pid int) []string {
	words := ps(pid, "args")
	return words[min(1, len(words)):]
}

// ParentOf returns 0 if the parent is not known.
func ParentOf(pid int) int {
	parent, _ := strconv.Atoi(strings.Join(ps(pid, "ppid"), ""))
	return parent
}

// OnTerminal reports whether a process's input and output are both a terminal.
func OnTerminal(pid int) bool {
	out, _ := exec.Command("/usr/sbin/lsof", "-a", "-p", strconv.Itoa(pid), "-d", "0,1", "-Fn").Output()
	return strings.Count(string(out), "\nn/dev/tty") == 2
}

// ShowsNoUI is known only on Linux.
func ShowsNoUI(int) bool { return false }

// Folder is known only on Linux.
func Folder(int) string { return "" }

// Variable is known only on Linux.
func Variable(int, string) string { return "" }

// Running is known only on Linux.
func Running(string) []int { return nil }
