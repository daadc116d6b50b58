package mailbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"slices"
	"sync"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/ident"
)

// saveIndexEvery bounds how much of a log a new process reads to catch up.
const saveIndexEvery = 256 << 10

// An indexCache keeps one log's index for this process, and saves it for the next one.
type indexCache struct {
	store *Store
	name  string

	mu      sync.Mutex
	index   *index // nil until first used
	savedAt int64  // the index's Seen when it was last saved
}

// A savedIndex is the first line of the file. The index's readUnscanned follows, one id a line.
type savedIndex struct {
	index
	IDsChecksum uint32 `json:"ids_checksum"`
}

// isWellFormed holds a saved index to the rules for a log's lines: its names become paths, and go into bells with its ids.
func (saved *savedIndex) isWellFormed() bool {
	badMail := func(e Envelope) bool { return !ident.ValidID(e.ID) || !ident.IsSpelled(e.From) }
	badRequest := func(q Request) bool { return !ident.ValidID(q.ID) || !ident.IsSpelled(q.Peer) }
	return !slices.ContainsFunc(slices.Concat(saved.Unread, saved.ReadEarly), badMail) &&
		!slices.ContainsFunc(slices.Concat(saved.Owed, saved.Asked, saved.Withdrawn), badRequest)
}

func (s *Store) indexCache(name string) *indexCache {
	cache, ok := s.indexes.Load(name)
	if !ok {
		cache, _ = s.indexes.LoadOrStore(name, &indexCache{store: s, name: name})
	}
	return cache.(*indexCache)
}

func (c *indexCache) path() confined.Path {
	return confined.Root(c.store.dir).Join("agents/" + c.name + ".unread")
}

// open returns the log and an index that is up to date with it. The log is opened
// under the mutex, so that the index is never ahead of it.
func (c *indexCache) open() (*Log, index, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	log, err := c.store.Open(c.name)
	if err != nil {
		return nil, index{}, err
	}
	if c.index == nil {
		c.index = c.load()
		c.savedAt = c.index.Seen
	}
	// The new checksum is taken first. An editor's save then shows in the old one now, or in the new one next time.
	end, checksum := log.endAndChecksum()
	isCurrent := end == c.index.Seen && checksum == c.index.Checksum
	if !isCurrent && (end < c.index.Seen || !c.index.describes(log)) {
		c.resetLocked()
	}
	c.index.catchUp(log, end, checksum)
	if err := log.Err(); err != nil {
		c.index = nil
		log.Close()
		return nil, index{}, err
	}
	if c.index.Seen-c.savedAt > saveIndexEvery {
		c.savedAt = c.index.Seen
		c.store.report.Note("saving the index of "+c.name, c.save())
	}
	return log, *c.index, nil
}

// load returns an empty index if none was saved, or the save was torn.
func (c *indexCache) load() *index {
	content, err := c.path().ReadFile()
	if err != nil {
		return new(index)
	}
	var saved savedIndex
	first, ids, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(first, &saved) != nil || saved.IDsChecksum != crc32.ChecksumIEEE(ids) || !saved.isWellFormed() {
		return new(index)
	}
	saved.readUnscanned = idSet(ids)
	saved.dropLapsed(c.store.now())
	return &saved.index
}

func (c *indexCache) save() error {
	ids := []byte(c.index.readUnscanned)
	first := logs.Encode(savedIndex{index: *c.index, IDsChecksum: crc32.ChecksumIEEE(ids)})
	return c.path().WriteFile(append(first, ids...))
}

// DropIndex removes the named log's saved index, and has this process make its own again. It is for a log that was edited.
func (s *Store) DropIndex(name string) {
	c := s.indexCache(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resetLocked()
}

func (c *indexCache) resetLocked() {
	c.index = new(index)
	c.savedAt = 0
	if err := c.path().Remove(); !errors.Is(err, fs.ErrNotExist) {
		c.store.report.Note("removing the outdated index of "+c.name, err)
	}
}
