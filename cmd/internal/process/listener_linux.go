package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ListenerOn returns the process that listens on a TCP port of IPv4, or 0.
func ListenerOn(port int) (pid int) {
	socket := listeningSocket(port)
	if socket == "" {
		return 0
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == socket {
			_, _ = fmt.Sscanf(descriptor, "/proc/%d/", &pid)
			return pid
		}
	}
	return 0
}

// listeningSocket returns what a descriptor of that socket links to.
func listeningSocket(port int) string {
	const address, state, inode = 1, 3, 9
	const listening = "0A"
	table, _ := os.ReadFile("/proc/net/tcp")
	for row := range strings.Lines(string(table)) {
		fields := strings.Fields(row)
		if len(fields) > inode && fields[state] == listening && strings.HasSuffix(fields[address], fmt.Sprintf(":%04X", port)) {
			return "socket:[" + fields[inode] + "]"
		}
	}
	return ""
}
