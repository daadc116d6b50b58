package host

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

// OpenInbox also serves Qwen Code, whose inbox is modelled on this one.
func OpenInbox(socket string) (io.WriteCloser, error) {
	if runtime.GOOS == "windows" {
		return os.OpenFile(socket, os.O_WRONLY, 0) // a named pipe
	}
	return net.DialTimeout("unix", socket, 5*time.Second)
}

// InboxClosed says why, if a setting keeps messages in a CLI's own inbox from starting a turn. Any value
// but "accept" does: one that Claude Code does not know holds them for the user's review, as "hold" does.
func InboxClosed(title string, files []string, setting configfile.Path) string {
	for _, file := range files {
		var value string
		_, _ = cli.ReadSetting(file, setting, &value) // the CLI reports a bad file
		if value != "" && value != "accept" {
			return fmt.Sprintf("%s sets %s to %.20q: remove that to let %s be woken", file, setting, value, title)
		}
	}
	return ""
}

// CheckInbox makes a route's Check of a function like InboxClosed. The CLIs reload their settings as they run.
func CheckInbox(whyClosed func() string) func(context.Context) error {
	return func(context.Context) error {
		if reason := whyClosed(); reason != "" {
			return NeedsPerson(reason)
		}
		return nil
	}
}
