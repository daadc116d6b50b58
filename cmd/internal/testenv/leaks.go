package testenv

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// endLeakedProcesses fails the test for each process of its world that outlives it, and kills it.
func (e *Env) endLeakedProcesses() {
	// A process that has just been told to end, such as a pane's, takes a moment.
	if poll(e.windDown) {
		return
	}
	for _, pid := range e.processes() {
		commandLine := strings.Join(readProcList(pid, "cmdline"), " ")
		e.T.Errorf("the test left process %d behind: %.300s", pid, commandLine)
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
}

// windDown reports whether all of the world's processes have ended. It kills tmux
// again, since a watcher that ends with a pane still to open starts a new server.
func (e *Env) windDown() bool {
	if len(e.processes()) == 0 {
		return true
	}
	for _, pid := range e.Keepers() { // which rightly stays while a request is open
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	if withTmux := e.shared.withTmux; withTmux != nil {
		withTmux.inspect(filepath.Join(e.Bin, "tmux"), withTmux.tmuxArgs("kill-server")...)
	}
	return false
}

// processes lists the world's live processes. Without Linux's /proc it finds none.
func (e *Env) processes() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && pid != os.Getpid() && e.owns(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// owns goes by what a process inherits, since a daemon leaves its parent and its process group.
func (e *Env) owns(pid int) bool {
	inWorld := func(path string) bool { return strings.HasPrefix(path+"/", e.Root+"/") }
	for _, variable := range readProcList(pid, "environ") {
		name, value, _ := strings.Cut(variable, "=")
		if (name == "HOME" || name == "TMPDIR") && inWorld(value) {
			return true
		}
	}
	cwd, _ := os.Readlink(procPath(pid, "cwd"))
	return inWorld(cwd)
}

func procPath(pid int, file string) string { return filepath.Join("/proc", strconv.Itoa(pid), file) }

func readProcList(pid int, file string) []string {
	content, _ := os.ReadFile(procPath(pid, file))
	return strings.Split(string(content), "\x00")
}

// Runs reports whether a process of this world has the given argument. Without Linux's /proc it is false.
func (e *Env) Runs(argument string) bool {
	return slices.ContainsFunc(e.processes(), func(pid int) bool { return slices.Contains(readProcList(pid, "cmdline"), argument) })
}

// Keepers lists the world's processes that keep the watch.
func (e *Env) Keepers() []int {
	return slices.DeleteFunc(e.processes(), func(pid int) bool { return !slices.Contains(readProcList(pid, "cmdline"), "keep-watch") })
}
