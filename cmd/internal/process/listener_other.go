//go:build !linux

package process

import (
	"context"
	"fmt"
	"time"
)

// ListenerOn returns the process that listens on a TCP port of IPv4, or 0. It needs lsof, which macOS has.
func ListenerOn(port int) (pid int) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	pids, _ := Output(Command(ctx, "lsof", "-nPt", fmt.Sprintf("-i4TCP:%d", port), "-sTCP:LISTEN"))
	_, _ = fmt.Sscan(pids, &pid)
	return pid
}
