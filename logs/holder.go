package logs

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"earshot/logs/confined"
)

// A holder says who has a lock. Encoded, it is the lock file's content, which is called the claim.
type holder struct {
	Token string `json:"token"`
	Process
}

func holderIsDead(claim []byte) bool {
	var h holder
	err := json.Unmarshal(claim, &h)
	return err == nil && h.Liveness() == Dead
}

// A holderFile has a Folder's claim ready. Hard-linking it takes a lock in one
// step, which is cheaper than creating a file and never leaves an empty one.
type holderFile struct {
	dir confined.Path

	mu    sync.Mutex
	path  confined.Path
	claim []byte // nil until the file is made
}

// tryLock tries once to take the lock at a path. If someone else has it, the error satisfies isTaken.
func (h *holderFile) tryLock(lock confined.Path) (claim []byte, err error) {
	path, claim, err := h.ensure()
	if err != nil {
		return nil, err
	}
	err = path.Link(lock)
	if errors.Is(err, fs.ErrNotExist) {
		h.forgetIfGone()
		path, claim, err = h.ensure()
		if err != nil {
			return nil, err
		}
		err = path.Link(lock)
	}
	if err != nil && !isTaken(err) {
		// Not every file system has hard links.
		err = WhenNotBusy(func() error { return lock.CreateFile(claim) })
	}
	return claim, err
}

// ensure returns the file's path and content, after making it if need be.
func (h *holderFile) ensure() (path confined.Path, claim []byte, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim != nil {
		return h.path, h.claim, nil
	}
	err = h.dir.MkdirAll()
	if errors.Is(err, fs.ErrExist) {
		// Passed on as it is, this would read as a lock that is taken, for ever.
		return path, nil, fmt.Errorf("the path to %s has a link to nowhere: %w", h.dir, syscall.ENOTDIR)
	}
	if err != nil {
		return path, nil, err
	}
	h.removeAbandoned()
	token := rand.Text()
	path = h.dir.Join(token)
	claim = Encode(holder{Token: token, Process: Self()})
	if err := path.CreateFile(claim); err != nil {
		return path, nil, err
	}
	h.path = path
	h.claim = claim
	return path, claim, nil
}

// forgetIfGone has ensure make a new file, unless another goroutine has just seen to that.
func (h *holderFile) forgetIfGone() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !hasClaim(h.path, h.claim) {
		h.claim = nil
	}
}

// removeAbandoned removes some of the holder files that killed processes left.
// Taking one from a live process only has it make another, so age is reason enough.
func (h *holderFile) removeAbandoned() {
	dir, err := h.dir.OpenDir()
	if err != nil {
		return
	}
	defer dir.Close()
	files, _ := dir.Readdir(16)
	for _, file := range files {
		path := h.dir.Join(file.Name())
		claim, _ := readClaim(path)
		if holderIsDead(claim) || time.Since(file.ModTime()) > 24*time.Hour {
			_ = path.Remove()
		}
	}
}

// remove deletes the file. The next lock makes a new one.
func (h *holderFile) remove() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claim != nil {
		_ = h.path.Remove()
		h.claim = nil
	}
}

func isTaken(err error) bool { return errors.Is(err, fs.ErrExist) }
