//go:build unix

package pane

import (
	"errors"
	"os/exec"
	"syscall"
)

// runInForeground gives cmd the terminal, as a shell would, so that keys such as
// Ctrl-C reach it alone. It returns the exit status, or 128 plus the signal that killed it.
func runInForeground(cmd *exec.Cmd) (int, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid := cmd.Process.Pid
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil) // cmd.Wait does not see a stop
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case status.Exited():
			return status.ExitStatus(), nil
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		case status.StopSignal() == syscall.SIGTTIN, status.StopSignal() == syscall.SIGTTOU:
			// It has given the terminal away, and would only stop again.
		default:
			// After Ctrl-Z there is no shell to type fg in. tmux does the same for its own children.
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		}
	}
}
