//go:build unix

package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"earshot/cmd/internal/process"
)

// runInForeground gives cmd the terminal, as a shell would, so that keys such as
// Ctrl-C reach it alone. It returns the exit status, or 128 plus the signal that killed it.
// When ctx ends, it ends the command's process group.
func runInForeground(ctx context.Context, cmd *exec.Cmd) (int, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(ended)
		endGroup(cmd.Process.Pid)
	})
	status, err := awaitExit(cmd.Process.Pid)
	if !spare() {
		<-ended
	}
	return status, err
}

// endGroup kills what SIGTERM has not ended in time. A process that has left
// the group, such as a daemon that other sessions share, is left alone.
func endGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGTERM)
	for deadline := time.Now().Add(stopGrace); time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		if !process.GroupRuns(leader) {
			break
		}
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL) // in any case: a process whose first thread has ended looks dead too
}

func awaitExit(pid int) (int, error) {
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

// createPipe makes a named pipe. It is opened for reading too, so that it need not wait for a reader.
func createPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// openPipe does not wait for a writer. If that has died, the pipe reads as empty.
func openPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(fd, false) // on macOS the poller would miss the writer's end
	return os.NewFile(uintptr(fd), path), err
}
