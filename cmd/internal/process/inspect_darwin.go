package process

import (
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

// startOf is empty for a process that is gone or another user's.
func startOf(pid int) start {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return parseProcArgs(data)
}

// Args returns a process's arguments without its program, if they can be seen.
func Args(pid int) []string { return startOf(pid).args }

// Variable returns one variable of the environment that a process started with, or "".
func Variable(pid int, name string) string { return VariableIn(startOf(pid).env, name) }

// ParentOf returns 0 if the parent is not known.
func ParentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}

// GroupRuns reports whether a process group has a member that has not ended.
func GroupRuns(leader int) bool { return unix.Kill(-leader, 0) == nil }

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without the list, killTree still ends the root's group
	for _, info := range all {
		parent := int(info.Eproc.Ppid)
		children[parent] = append(children[parent], int(info.Proc.P_pid))
	}
	return children
}

// OnTerminal reports whether a process's input and output are both a terminal. No sysctl tells of another process's files.
func OnTerminal(pid int) bool {
	out, _ := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-p", strconv.Itoa(pid), "-d", "0,1", "-Ffn").Output()
	files := parseOpenFiles(string(out))
	return isTerminal(files["0"]) && isTerminal(files["1"])
}
