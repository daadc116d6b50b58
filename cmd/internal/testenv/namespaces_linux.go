package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

const insideFlag = "EARSHOT_TEST_INSIDE_NAMESPACES"

// EnterNamespaces starts the tests again with mounts of their own and no network
// but loopback. When they end, so does every daemon that they left. Call it before Main.
func EnterNamespaces() {
	if os.Getenv(insideFlag) == "" {
		os.Exit(rerunInNamespaces())
	}
	if err := raiseLoopback(); err != nil {
		fmt.Fprintln(os.Stderr, "loopback:", err)
		os.Exit(1)
	}
}

func rerunInNamespaces() int {
	args := strings.Fields("--mount --net --pid --fork --kill-child --mount-proc")
	if os.Getuid() != 0 {
		args = append(args, "--map-root-user")
	}
	// The shell stays as process 1, to reap orphans.
	args = append(args, "sh", "-c", `"$@"; exit $?`, "sh")
	cmd := exec.Command("unshare", append(args, os.Args...)...)
	cmd.Env = append(os.Environ(), insideFlag+"=1", "TMPDIR=/tmp")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "unshare:", err)
		return 1
	}
	return 0
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
