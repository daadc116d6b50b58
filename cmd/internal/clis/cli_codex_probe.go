package clis

import (
	"context"
	"slices"
	"time"

	"earshot/mesh"
)

// codexProbe catches an API error and an answered dialog, which fire no hook. Only the daemon can be asked.
func codexProbe(id string) func(context.Context) mesh.Activity {
	if !underCodexDaemon() {
		return nil
	}
	return func(ctx context.Context) mesh.Activity {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		var thread codexThread
		_ = withCodexDaemon(ctx, codexDir(), func(daemon *codexDaemon) (err error) { // without an answer, the activity lapses
			thread, err = daemon.thread(ctx, id)
			return err
		})
		status := thread.Status
		switch {
		case status.Type == "idle", status.Type == "systemError":
			return mesh.Idle
		case !status.isWorking():
			return ""
		case slices.Contains(status.Flags, "waitingOnApproval"), slices.Contains(status.Flags, "waitingOnUserInput"):
			return mesh.Blocked
		}
		return mesh.Working
	}
}
