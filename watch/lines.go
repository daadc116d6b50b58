// Package watch follows files that grow.
//
// [Lines] streams a file to a viewer. A [Notifier] tells a server when to look
// again. Both poll, because file events never fire on WSL's and Docker's
// mounts; where events do fire, a Notifier uses them to be quicker.
package watch

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nxadm/tail"
	tailwatch "github.com/nxadm/tail/watch"

	"earshot/logs"
	"earshot/logs/confined"
)

const (
	recentBytes = 1024        // enough to tell one log's content from another's
	verifyEvery = time.Second // tail misses a file that was overwritten at the same size
	// A file that has not grown between two of those checks is polled this many times less often, but each second.
	restingFactor = 20
)

var setPoll sync.Once

// Lines sends each complete line of a file from an offset on, waiting for the
// file if need be. The channel closes when ctx ends or the file is removed,
// replaced, overwritten or cut short, since the offset then means nothing. A file
// that was renamed is first read to its end.
//
// A file that has been still for a second or two is left to file events, and polled
// at a twentieth of the rate, though at least once a second unless poll is longer.
//
// The library underneath has one interval for the whole process, which the first
// call sets, and it exits the process on an odd stat error. Keep Lines out of servers.
func Lines(ctx context.Context, path string, offset int64, poll time.Duration) <-chan logs.Line {
	open := func() (*os.File, error) {
		return tail.OpenFile(path) //nolint:staticcheck // on Windows only this lets the file be renamed while it is open
	}
	return follow(ctx, follower{path: path, open: open, offset: offset}, poll)
}

// ConfinedLines is [Lines] for a file that others could replace with a link.
func ConfinedLines(ctx context.Context, path confined.Path, offset int64, poll time.Duration) <-chan logs.Line {
	open := func() (*os.File, error) { return path.Open(os.O_RDONLY) }
	return follow(ctx, follower{path: path.String(), open: open, offset: offset}, poll)
}

func follow(ctx context.Context, f follower, poll time.Duration) <-chan logs.Line {
	setPoll.Do(func() { tailwatch.POLL_DURATION = poll })
	lines := make(chan logs.Line)
	go func() {
		defer close(lines)
		events := new(Notifier)
		defer events.Close()
		restingPoll := max(poll, min(restingFactor*poll, time.Second))
		if f.offset <= 0 && !f.awaitContent(ctx, poll) {
			return
		}
		opened, err := f.open()
		if err != nil {
			return
		}
		defer opened.Close()
		f.opened = opened
		f.rereadAt = -1
		f.lines = lines
		f.recent = readBefore(opened, f.offset, min(f.offset, recentBytes))
		for reopen := ctx.Err() == nil; reopen; {
			reopen = f.stream(ctx) && f.awaitGrowth(ctx, events, restingPoll)
		}
		f.drain(ctx)
	}()
	return lines
}

// awaitContent keeps tail away from an empty file, whose first append it can miss.
func (f *follower) awaitContent(ctx context.Context, poll time.Duration) bool {
	for {
		if file, err := f.open(); err == nil {
			size, _ := logs.FreshSize(file)
			file.Close()
			if size > 0 {
				return true
			}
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
	open     func() (*os.File, error)
	opened   *os.File // stays with the file if that is renamed
	recent   []byte   // what stands just before offset
	offset   int64
	rereadAt int64 // the start of the last line that held zeros, and so was read twice
	lines    chan<- logs.Line
}

// awaitGrowth returns true once the file has more than was read, and false if it is another file or ctx ends.
func (f *follower) awaitGrowth(ctx context.Context, events *Notifier, poll time.Duration) bool {
	if !f.isAtEnd() {
		return true
	}
	changes := events.Watch(f.path, poll)
	defer changes.Close()
	for f.isStillAtPath() {
		if !f.isAtEnd() {
			return true
		}
		if !changes.Wait(ctx) {
			break
		}
	}
	return false
}

func (f *follower) isAtEnd() bool {
	size, err := logs.FreshSize(f.opened)
	return err == nil && size == f.offset
}

// pathForTail leads to the file that was opened, where the system has such a path. Elsewhere
// tail may follow a link that has just taken the file's place, so stream checks each of its lines.
func (f *follower) pathForTail() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/fd/" + strconv.Itoa(int(f.opened.Fd()))
	}
	return f.path
}

// stream sends lines until tail stops or goes wrong, or the file is still.
// It reports whether to open the file again and go on.
func (f *follower) stream(ctx context.Context) bool {
	file, err := tail.TailFile(f.pathForTail(), tail.Config{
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
	verify := time.NewTicker(verifyEvery)
	defer verify.Stop()
	verifiedAt := f.offset
	for {
		var read *tail.Line
		select {
		case read = <-file.Lines:
		case <-verify.C:
			if !f.isStillAtPath() {
				return false
			}
			if f.offset == verifiedAt && f.isAtEnd() {
				return true
			}
			verifiedAt = f.offset
			continue
		}
		if read == nil {
			return false
		}
		raw := []byte(read.Text + "\n")
		line := logs.NewLine(raw, f.offset)
		if read.SeekInfo.Offset != line.End || !f.continuesIn(f.opened) {
			// The file may have been overwritten, or only a mount's cached size has stepped back.
			return f.isStillAtPath()
		}
		if strings.Contains(read.Text, "\x00") && f.rereadAt != f.offset {
			f.rereadAt = f.offset // zeros may be a mount's stale page, which opening drops
			return true
		}
		if !bytes.Equal(raw, readBefore(f.opened, line.End, int64(len(raw)))) {
			return f.isStillAtPath()
		}
		if !f.send(ctx, raw) {
			return false
		}
	}
}

// drain sends the lines that were appended just before the file was renamed or removed.
func (f *follower) drain(ctx context.Context) {
	if ctx.Err() != nil || !f.continuesIn(f.opened) {
		return
	}
	rest := bufio.NewReader(io.NewSectionReader(f.opened, f.offset, math.MaxInt64-f.offset))
	for {
		raw, err := rest.ReadBytes('\n')
		if err != nil || !f.send(ctx, raw) {
			return
		}
	}
}

// send passes on the next line, with its newline. It returns false if ctx ends first.
func (f *follower) send(ctx context.Context, raw []byte) bool {
	f.recent = slices.Concat(f.recent, raw[max(len(raw)-recentBytes, 0):])
	f.recent = f.recent[max(len(f.recent)-recentBytes, 0):]
	line := logs.NewLine(raw, f.offset)
	f.offset = line.End
	select {
	case f.lines <- line:
		return true
	case <-ctx.Done():
		return false
	}
}

// continuesIn reports whether the file still has, just before the offset, what was read there.
func (f *follower) continuesIn(file *os.File) bool {
	want := min(f.offset, recentBytes)
	got := readBefore(file, f.offset, want)
	return int64(len(got)) == want && bytes.Equal(got, f.recent)
}

// isStillAtPath reports whether the path leads to the file that was opened, with its content.
func (f *follower) isStillAtPath() bool {
	file, err := f.open()
	if err != nil {
		return false
	}
	defer file.Close()
	now, _ := file.Stat()
	then, _ := f.opened.Stat()
	return os.SameFile(now, then) && f.continuesIn(file)
}

// readBefore returns the count bytes that end at offset, or as many of them as the file has.
func readBefore(file *os.File, offset, count int64) []byte {
	data := make([]byte, max(count, 0))
	_, _ = logs.FreshSize(file)
	n, _ := file.ReadAt(data, offset-count)
	return data[:n]
}
