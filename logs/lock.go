package logs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// staleAfter is how long a holder that may be alive can sit on a lock without writing.
const staleAfter = 5 * time.Second

// Lock takes a lock that belongs to the named log but does not hold up appends.
// Each purpose is a lock of its own, broken by the same rules as the log's,
// except that others' appends are no sign that its holder is at work.
func (f *Folder) Lock(name, purpose string) (*Lock, error) {
	return f.LockContext(context.Background(), name, purpose)
}

// LockContext is [Folder.Lock], but stops waiting when ctx ends. A lock that is free is taken even then.
func (f *Folder) LockContext(ctx context.Context, name, purpose string) (*Lock, error) {
	return f.lock(ctx, name, "."+purpose)
}

// A turn is a mutex whose wait can be given up. It holds a value while it is taken.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	default:
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

// A Lock is held until [Lock.Release], unless its holder stalls and it is broken.
type Lock struct {
	path  string
	claim []byte
	turn  turn
	badge *badge
}

func (f *Folder) lock(ctx context.Context, name, suffix string) (*Lock, error) {
	path := filepath.Join(f.dir, name+".lock"+suffix)
	entry, _ := f.turns.LoadOrStore(path, make(turn, 1))
	turn := entry.(turn)
	if err := turn.take(ctx); err != nil {
		return nil, err
	}
	var log string
	if suffix == "" {
		log = f.Path(name)
	}
	claim, err := f.acquire(ctx, path, log, f.breakInTurn)
	if err != nil {
		turn.release()
		return nil, err
	}
	return &Lock{path, claim, turn, &f.badge}, nil
}

// Stands reports whether the lock is still held. Ask just before a write.
func (l *Lock) Stands() bool {
	stands := says(l.path, l.claim)
	if !stands {
		l.badge.discard() // whoever wrote over the lock wrote over the badge too
	}
	return stands
}

// Release lets the next holder in.
func (l *Lock) Release() {
	_ = removeIfSays(l.path, l.claim) // one left behind goes stale
	l.turn.release()
}

// A sighting is what a waiter compares to tell a stuck holder from a busy one.
type sighting struct {
	claim   string
	logSize int64
}

func sight(lock, log string) (seen sighting, present bool) {
	claim, err := readSmall(lock)
	seen.claim = string(claim)
	if r, err := openReader(log, os.O_RDONLY); err == nil {
		seen.logSize = r.size
		r.Close()
	}
	return seen, !errors.Is(err, fs.ErrNotExist)
}

// acquire waits for the lock at path and returns what it wrote there.
func (f *Folder) acquire(ctx context.Context, path, log string, breakLock func(path, log string, stale sighting) error) ([]byte, error) {
	var last sighting
	var since time.Time
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		claim, err := f.badge.pinTo(path)
		if !isTaken(err) {
			return claim, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// A healthy holder is gone within the first few pauses, so they skip the inquiry.
		if pause > 200*time.Microsecond {
			seen, present := sight(path, log)
			if !present || seen != last || since.IsZero() {
				last, since = seen, time.Now()
			}
			if present && (holderIsDead([]byte(seen.claim)) || time.Since(since) >= staleAfter) {
				if err := breakLock(path, log, seen); err != nil {
					return nil, err
				}
			}
		}
		time.Sleep(pause)
	}
}

// breakInTurn lets one waiter at a time break a lock. Otherwise a second one
// could remove the lock that the first has just taken.
func (f *Folder) breakInTurn(path, log string, stale sighting) error {
	claim, err := f.acquire(context.Background(), path+".break", log, breakIfUnchanged)
	if err != nil {
		return err
	}
	return errors.Join(breakIfUnchanged(path, log, stale), removeIfSays(path+".break", claim))
}

func breakIfUnchanged(path, log string, stale sighting) error {
	if seen, present := sight(path, log); !present || seen != stale {
		return nil
	}
	return removeLock(path)
}

func holderIsDead(claim []byte) bool {
	var h holder
	return json.Unmarshal(claim, &h) == nil && h.Liveness() == Dead
}

func says(path string, claim []byte) bool {
	found, err := readSmall(path)
	return err == nil && bytes.Equal(found, claim)
}

func removeIfSays(path string, claim []byte) error {
	if !says(path, claim) {
		return nil
	}
	return removeLock(path)
}

// readSmall reads the one line of a lock, usually in one call.
func readSmall(path string) ([]byte, error) {
	var file *os.File
	err := whenNotBusy(func() (err error) { file, err = OpenFile(path, os.O_RDONLY); return err })
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, 512)
	n, err := file.Read(content)
	if n > 0 && content[n-1] != '\n' { // a mount may have cached the size of an earlier lock
		_, _ = FreshSize(file)
		more, _ := file.Read(content[n:])
		n += more
	}
	return content[:n], err
}

func removeLock(path string) error {
	if err := whenNotBusy(func() error { return os.Remove(path) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// whenNotBusy waits out the moments in which Windows lets nobody else touch a file.
func whenNotBusy(do func() error) error {
	err := do()
	for tries := 0; isBusy(err) && tries < 1000; tries++ {
		time.Sleep(time.Millisecond)
		err = do()
	}
	return err
}
