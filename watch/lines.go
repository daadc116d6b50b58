// Package watch follows files that grow.
//
// [Lines] streams a file to a viewer. A [Notifier] tells a server when to look
// again. Both poll, because file events never fire on WSL's and Docker's
// mounts; where events do fire, a Notifier uses them to be quicker.
package watch

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nxadm/tail"
	tailwatch "github.com/nxadm/tail/watch"

	"earshot/logs"
)

var setPoll sync.Once

// Lines sends each complete line of a file from an offset on, waiting for the
// file if need be. The channel closes when ctx ends or the file is removed,
// replaced or cut short, since the offset then means nothing.
//
// The library underneath has one interval for the whole process, which the first
// call sets, and it exits the process on an odd stat error. Keep Lines out of servers.
func Lines(ctx context.Context, path string, offset int64, poll time.Duration) <-chan logs.Line {
	setPoll.Do(func() { tailwatch.POLL_DURATION = poll })
	lines := make(chan logs.Line)
	go func() {
		defer close(lines)
		if offset <= 0 && !awaitContent(ctx, path, poll) {
			return
		}
		f := follower{path: path, offset: offset, rereadAt: -1, lines: lines}
		for {
			reopen := f.stream(ctx)
			if !reopen {
				return
			}
		}
	}()
	return lines
}

// awaitContent keeps tail away from an empty file, whose first append it can miss.
func awaitContent(ctx context.Context, path string, poll time.Duration) bool {
	for {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return true
		}
		select {
		case <-time.After(poll):
		case <-ctx.Done():
			return false
		}
	}
}

// A follower keeps its place in a file while the file is opened again.
type follower struct {
	path     string
	offset   int64
	rereadAt int64 // the start of the last line that held zeros, and so was read twice
	lines    chan<- logs.Line
}

// stream sends lines until tail stops or goes wrong. It reports whether to open the file again and go on.
func (f *follower) stream(ctx context.Context) bool {
	file, err := tail.TailFile(f.path, tail.Config{
		Location:      &tail.SeekInfo{Offset: f.offset, Whence: io.SeekStart},
		Follow:        true,
		MustExist:     true,
		Poll:          true,
		CompleteLines: true,
		Logger:        tail.DiscardingLogger,
	})
	if err != nil {
		return false
	}
	defer file.Kill(nil)
	stopWatchingContext := context.AfterFunc(ctx, func() { file.Kill(nil) })
	defer stopWatchingContext()
	for read := range file.Lines {
		line := logs.NewLine([]byte(read.Text+"\n"), f.offset)
		if read.SeekInfo.Offset != line.End {
			// tail started again from the top, as it also does when a mount's cached size steps back.
			return endsLine(f.path, f.offset)
		}
		if strings.Contains(read.Text, "\x00") && f.rereadAt != f.offset {
			f.rereadAt = f.offset // zeros may be a mount's stale page, which opening drops
			return true
		}
		f.offset = line.End
		select {
		case f.lines <- line:
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// endsLine reports whether the file still has a line that ends at offset.
func endsLine(path string, offset int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, _ = logs.FreshSize(file)
	_, _ = file.ReadAt(last[:], offset-1)
	return last[0] == '\n'
}
