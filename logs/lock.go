package logs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"earshot/logs/confined"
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
	path   confined.Path
	claim  []byte
	turn   turn
	holder *holderFile
}

func (f *Folder) lock(ctx context.Context, name, suffix string) (*Lock, error) {
	path := f.dir.Join(name + ".lock" + suffix)
	entry, _ := f.turns.LoadOrStore(path, make(turn, 1))
	turn := entry.(turn)
	if err := turn.take(ctx); err != nil {
		return nil, err
	}
	var log *confined.Path // whose growth shows that the holder is at work
	if suffix == "" {
		log = new(f.File(name))
	}
	claim, err := f.acquire(ctx, path, log, f.breakInTurn)
	if err != nil {
		turn.release()
		return nil, err
	}
	return &Lock{path: path, claim: claim, turn: turn, holder: &f.holder}, nil
}

// Stands reports whether the lock is still held. Ask just before a write.
func (l *Lock) Stands() bool {
	stands := hasClaim(l.path, l.claim)
	if !stands {
		l.holder.remove() // the two are hard links, so whoever wrote over the lock wrote over this too
	}
	return stands
}

// Release lets the next holder in.
func (l *Lock) Release() {
	_ = removeIfClaimed(l.path, l.claim) // one left behind goes stale
	l.turn.release()
}

// A lockState is what a waiter compares to tell a stuck holder from a busy one.
type lockState struct {
	claim   string
	logSize int64
}

func observe(lock confined.Path, log *confined.Path) (seen lockState, present bool) {
	claim, err := readClaim(lock)
	seen.claim = string(claim)
	if log != nil {
		if r, err := openReader(*log, os.O_RDONLY); err == nil {
			seen.logSize = r.size
			r.Close()
		}
	}
	return seen, !errors.Is(err, fs.ErrNotExist)
}

// acquire waits for the lock at path and returns what it wrote there.
func (f *Folder) acquire(ctx context.Context, path confined.Path, log *confined.Path, breakLock func(path confined.Path, log *confined.Path, stale lockState) error) ([]byte, error) {
	var last lockState
	var unchangedSince time.Time
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		claim, err := f.holder.tryLock(path)
		if !isTaken(err) {
			return claim, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// A healthy holder is gone within the first few pauses, so only later ones look at who it is.
		if pause > 200*time.Microsecond {
			seen, present := observe(path, log)
			if !present || seen != last || unchangedSince.IsZero() {
				last = seen
				unchangedSince = time.Now()
			}
			if present && (holderIsDead([]byte(seen.claim)) || time.Since(unchangedSince) >= staleAfter) {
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
func (f *Folder) breakInTurn(path confined.Path, log *confined.Path, stale lockState) error {
	breaker := f.dir.Join(filepath.Base(path.String()) + ".break")
	claim, err := f.acquire(context.Background(), breaker, log, breakIfUnchanged)
	if err != nil {
		return err
	}
	err = breakIfUnchanged(path, log, stale)
	return errors.Join(err, removeIfClaimed(breaker, claim))
}

func breakIfUnchanged(path confined.Path, log *confined.Path, stale lockState) error {
	if seen, present := observe(path, log); !present || seen != stale {
		return nil
	}
	return removeLock(path)
}

func readClaim(path confined.Path) ([]byte, error) {
	return ReadLineFile(path.WithHardLinks(), make([]byte, 256))
}

func hasClaim(path confined.Path, claim []byte) bool {
	found, err := readClaim(path)
	return err == nil && bytes.Equal(found, claim)
}

func removeIfClaimed(path confined.Path, claim []byte) error {
	if !hasClaim(path, claim) {
		return nil
	}
	return removeLock(path)
}

func removeLock(path confined.Path) error {
	if err := WhenNotBusy(path.Remove); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WhenNotBusy waits out the moments in which Windows lets nobody else touch a file.
func WhenNotBusy(do func() error) error {
	err := do()
	for tries := 0; isBusy(err) && tries < 1000; tries++ {
		time.Sleep(time.Millisecond)
		err = do()
	}
	return err
}
