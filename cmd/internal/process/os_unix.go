//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolate gives cmd a session of its own, away from this terminal and its signals.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// runGuarded has a shell wait for the end of a pipe that only this process holds, and then kill cmd's group.
// A kill in the moment between cmd's start and the writing of its pid is missed. To start cmd
// through the shell would close that gap, but dash drops variables such as npm's, whose names have a slash.
func runGuarded(cmd *exec.Cmd) error {
	guard := exec.Command("/bin/sh", "-c", `read leader || exit; read end; kill -s KILL -- "-$leader"`)
	isolate(guard)
	pipe, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil { // an image may have no shell
		return cmd.Run()
	}
	defer func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}()
	if err := cmd.Start(); err != nil {
		return err
	}
	fmt.Fprintln(pipe, cmd.Process.Pid)
	return cmd.Wait()
}

// killTree ends an isolated process and its descendants. Agent CLIs start
// their shell commands in new process groups, so one signal is not enough.
func killTree(root *os.Process) error {
	_ = syscall.Kill(-root.Pid, syscall.SIGSTOP) // no new children while we look
	children := childrenByParent()
	killFrom(root.Pid, children)
	return nil
}

func killFrom(pid int, children map[int][]int) {
	_ = syscall.Kill(-pid, syscall.SIGKILL) // its group, if it leads one
	_ = syscall.Kill(pid, syscall.SIGKILL)
	for _, child := range children[pid] {
		killFrom(child, children)
	}
}

// ParentReads tells whether keys typed on a terminal go to this process's parent.
// Only a process's own terminal says who is in its foreground.
func ParentReads(tty string) bool {
	terminal, err := unix.Open(tty, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	foreground, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	parentGroup, _ := unix.Getpgid(os.Getppid())
	return err == nil && foreground == parentGroup
}

// WithholdFiles keeps the files that this process has inherited, such as a script's lock or pipe, from the programs that it starts.
func WithholdFiles() {
	open, _ := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, _ := strconv.Atoi(file.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
