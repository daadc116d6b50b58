// Package mailbox gives meaning to the lines of a log: which are messages, and which of those are unread.
//
// A [Store] is the logs of one folder. [Store.AppendLines] writes records,
// [Store.Select] and [Store.Inbox] tell what is unread, and [Store.MarkRead]
// changes that. A [LogSet] answers questions that span logs.
//
// The package knows nothing of sessions or of who may read what. docs/format.md describes the lines.
package mailbox

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// formatVersion is the newest format of a log that this code understands.
const formatVersion = 1

// ErrNewerFormat matches the refusal to read or write a log of a later format.
var ErrNewerFormat = errors.New("upgrade earshot")

// A Store is safe for concurrent use.
type Store struct {
	// BeforeWrite, if set, can fail an append. A simulation uses it.
	BeforeWrite func() error

	dir     string
	folder  *logs.Folder
	now     func() time.Time
	report  fault.Reporter
	indexes sync.Map // an *indexCache for each name
}

// NewStore returns the mailboxes of the mesh in dir, whose logs are folder.
func NewStore(dir string, folder *logs.Folder, now func() time.Time, report fault.Reporter) *Store {
	return &Store{dir: dir, folder: folder, now: now, report: report}
}

// A Log is an open log whose format this code understands. Close it when done.
type Log struct {
	*logs.Reader
	// ID is the random id in its header, which changes when the file is replaced. It may be empty.
	ID string

	store *Store
}

// Err returns the error, with its remedy, that ended a read early.
func (log *Log) Err() error { return log.store.explain(log.Reader.Err()) }

const checksumBytes = 512

// Checksum covers the bytes just before an offset. Whoever remembers the offset
// keeps this with it, to notice that the log was edited or replaced.
func (log *Log) Checksum(offset int64) uint32 {
	return crc32.ChecksumIEEE(log.Bytes(max(0, offset-checksumBytes), offset))
}

// A Checkpoint is an offset with its checksum. The zero value is the start of any log.
type Checkpoint struct {
	Offset   int64
	checksum uint32
}

// CheckpointAt remembers an offset.
func (log *Log) CheckpointAt(offset int64) Checkpoint {
	return Checkpoint{Offset: offset, checksum: log.Checksum(offset)}
}

// StandsIn is false if the log was edited or replaced before the checkpoint.
func (c Checkpoint) StandsIn(log *Log) bool {
	return c.Offset <= log.Size() && c.checksum == log.Checksum(c.Offset)
}

// endAndChecksum returns the offset after the last complete line, and its checksum.
func (log *Log) endAndChecksum() (int64, uint32) {
	last := log.Bytes(max(0, log.Size()-checksumBytes), log.Size())
	if bytes.HasSuffix(last, []byte("\n")) {
		return log.Size(), crc32.ChecksumIEEE(last)
	}
	end := log.End()
	return end, log.Checksum(end)
}

// File returns the file of the named log.
func (s *Store) File(name string) confined.Path { return s.folder.File(name) }

// Path is [Store.File] as text.
func (s *Store) Path(name string) string { return s.folder.Path(name) }

// Names lists the logs that hold messages.
func (s *Store) Names() ([]string, error) {
	names, err := s.folder.Names()
	names = slices.DeleteFunc(names, func(name string) bool { return name == ident.Changes || !ident.IsSpelled(name) })
	return names, s.explain(err)
}

// Open reads the named log. One that does not exist is empty.
func (s *Store) Open(name string) (*Log, error) {
	reader, err := s.folder.Open(name)
	if err != nil {
		return nil, s.explain(err)
	}
	log, err := s.readHeader(name, reader)
	if err != nil {
		reader.Close()
		return nil, err
	}
	return log, nil
}

// Size returns the length of the named log.
func (s *Store) Size(name string) (int64, error) {
	log, err := s.Open(name)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	return log.Size(), nil
}

// A header is a log's first line.
type header struct {
	Kind    string `json:"kind"`
	Version int    `json:"v"`
	LogID   string `json:"log_id"`
}

var usualHeaderStart = fmt.Appendf(nil, `{"kind":%q,"v":%d,"log_id":"`, kindLog, formatVersion)

func (s *Store) readHeader(name string, reader *logs.Reader) (*Log, error) {
	log := &Log{Reader: reader, store: s}
	// Every call opens a log, so the header that earshot itself writes is not parsed as JSON.
	if rest, usual := bytes.CutPrefix(reader.Bytes(0, 96), usualHeaderStart); usual {
		id, _, _ := bytes.Cut(rest, []byte(`"`))
		log.ID = string(id)
		return log, nil
	}
	var h header
	line, _ := FirstOf(reader.Forward(0, 1, nil))
	if json.Unmarshal(line.Text, &h) != nil || h.Kind != kindLog {
		return log, log.Err()
	}
	if h.Version > formatVersion {
		return nil, fmt.Errorf("%s is in format %d, and this earshot knows formats up to %d: %w", s.Path(name), h.Version, formatVersion, ErrNewerFormat)
	}
	log.ID = h.LogID
	return log, nil
}

// Append adds the lines that compose returns. compose runs under the log's
// lock, which expires, so it must do little. A new log gets its header first.
func (s *Store) Append(name string, compose func(*Log) ([]byte, error)) error {
	if s.BeforeWrite != nil {
		if err := s.BeforeWrite(); err != nil {
			return err
		}
	}
	var composeErr error // kept apart, since it already has its remedy
	err := s.folder.Append(name, func(reader *logs.Reader) ([]byte, error) {
		var lines []byte
		lines, composeErr = s.composeWithHeader(name, reader, compose)
		return lines, nil
	})
	if err != nil {
		return s.explain(err)
	}
	return composeErr
}

func (s *Store) composeWithHeader(name string, reader *logs.Reader, compose func(*Log) ([]byte, error)) ([]byte, error) {
	log, err := s.readHeader(name, reader)
	if err != nil {
		return nil, err
	}
	lines, err := compose(log)
	if err != nil {
		return nil, err
	}
	if log.Size() > 0 {
		return lines, nil
	}
	first := logs.Encode(header{Kind: kindLog, Version: formatVersion, LogID: rand.Text()})
	return append(first, lines...), nil
}

// AppendLines adds lines, each with its newline.
func (s *Store) AppendLines(name string, lines []byte) error {
	return s.Append(name, func(*Log) ([]byte, error) { return lines, nil })
}

// Create makes the named log, if it does not exist.
func (s *Store) Create(name string) error { return s.AppendLines(name, nil) }

// Sync returns once all that was appended to the log is on the disk.
func (s *Store) Sync(name string) error { return s.explain(s.folder.Sync(name)) }

func (s *Store) explain(err error) error { return fault.Explain(s.dir, err) }
