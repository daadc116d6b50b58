// Package logs keeps append-only JSONL files that many processes share, also
// across mounts on which flock does not hold.
//
// Write with [Folder.Append] and, where it must last, [Folder.Sync]. Read with
// [Folder.Open], forward from an offset or backward from one. A line that a
// crash tore is sealed by the next append and never cut off. Only an [Editor]
// changes what has been written.
//
// The package does not know what the lines mean, and follows no link out of a Folder.
package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"earshot/logs/confined"
)

const extension = ".jsonl"

// A Folder is a directory of logs, made on the first write. It is safe for concurrent use.
type Folder struct {
	dir    confined.Path
	holder holderFile
	turns  sync.Map // a turn for each lock file, so that goroutines queue without polling
}

// NewFolder returns the logs in dir. Close it when done.
func NewFolder(dir string) *Folder { return NewFolderIn(confined.Root(dir)) }

// NewFolderIn is [NewFolder] for a directory that is itself in reach of other writers.
func NewFolderIn(dir confined.Path) *Folder {
	return &Folder{dir: dir, holder: holderFile{dir: dir.Join(".holders")}}
}

// Close removes the file that this Folder made for taking locks.
func (f *Folder) Close() { f.holder.remove() }

// File returns the file of the named log.
func (f *Folder) File(name string) confined.Path { return f.dir.Join(name + extension) }

// Path is [Folder.File] as text.
func (f *Folder) Path(name string) string { return f.File(name).String() }

// Names lists the logs.
func (f *Folder) Names() ([]string, error) {
	files, err := f.dir.List()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, file := range files {
		if name, isLog := strings.CutSuffix(file.Name(), extension); isLog && !file.IsDir() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Append takes the log's lock, shows compose the log as it stands, and adds the
// lines that it returns in one write. If the lock was broken meanwhile, because
// this process was suspended, compose is called again.
func (f *Folder) Append(name string, compose func(*Reader) ([]byte, error)) error {
	for {
		if err := f.tryAppend(name, compose); !errors.Is(err, errLockBroken) {
			return err
		}
	}
}

var errLockBroken = errors.New("the lock was broken")

func (f *Folder) tryAppend(name string, compose func(*Reader) ([]byte, error)) error {
	lock, err := f.lock(context.Background(), name, "")
	if err != nil {
		return err
	}
	defer lock.Release()

	r, err := openReader(f.File(name), os.O_RDWR|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := f.prepare(r); err != nil {
		return err
	}
	lines, err := compose(r)
	if err != nil || len(lines) == 0 {
		return err
	}
	if !lock.Stands() {
		return errLockBroken
	}
	if _, err := r.file.Write(lines); err != nil {
		return err
	}
	return verifyWritten(r, lines)
}

// verifyWritten checks that the first of the lines stands whole in the log. A writer that was suspended
// between its last look at the lock and its write may have added it to the next holder's torn line.
func verifyWritten(r *Reader, lines []byte) error {
	expected := r.size
	size, err := FreshSize(r.file)
	if err != nil {
		return err
	}
	r.size = size
	if size <= expected+int64(len(lines)) {
		return nil // nobody else wrote
	}
	ours := NewLine(lines[:bytes.IndexByte(lines, '\n')+1], 0).Text
	for line := range r.Forward(expected, r.size, nil) {
		if bytes.Equal(line.Text, ours) {
			return nil
		}
	}
	return cmp.Or(r.err, errLockBroken)
}

// prepare makes a log ready for its next line: a new log's name is synced, and a torn line gets its newline.
func (f *Folder) prepare(r *Reader) error {
	if r.size == 0 {
		// Syncing the directories before the first byte lets every later writer sync the file alone.
		parent := filepath.Dir(f.dir.String())
		_ = syncDir(confined.Root(filepath.Dir(parent))) // not ours, and perhaps not readable
		return errors.Join(syncDir(confined.Root(parent)), syncDir(f.dir))
	}
	var last [1]byte
	if _, err := r.file.ReadAt(last[:], r.size-1); err != nil || last[0] == '\n' {
		return err
	}
	_, err := r.file.Write([]byte{'\n'})
	r.size++
	return err
}

// Sync returns once all that was appended to the log is on the disk. It takes
// no lock, so that writers share one flush.
func (f *Folder) Sync(name string) error {
	file, err := f.File(name).Open(os.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return syncData(file)
}
