package codex

import (
	"context"
	"slices"
	"time"

	"earshot/mesh"
)

// probe catches an API error and an answered dialog, which fire no hook. Only the daemon can be asked.
func probe(id string) func(context.Context) mesh.Activity {
	if !underDaemon() {
		return nil
	}
	return func(ctx context.Context) mesh.Activity {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		var thread threadInfo
		_ = withDaemon(ctx, configDir(), func(daemon *daemonClient) (err error) { // without an answer, the activity lapses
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
