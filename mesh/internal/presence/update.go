package presence

import (
	"bytes"

	"earshot/logs"
)

// updateFile applies change to one of the folder's small files, under a lock that all names share, and returns the result.
func updateFile[T any](s *Store, lockName, file string, change func(*T)) (value T, err error) {
	if s.BeforeWrite != nil {
		if err := s.BeforeWrite(); err != nil {
			return value, err
		}
	}
	lock, err := s.folder.Lock("all", lockName)
	if err != nil {
		return value, s.explain(err)
	}
	defer lock.Release()

	value = readOrZero[T](s.file(file))
	before := logs.Encode(value)
	change(&value)
	after := logs.Encode(value)
	if bytes.Equal(before, after) {
		return value, nil
	}
	// Through a draft, so that a reader, a kill or a full disk finds the file whole.
	draft := s.file(file + ".new")
	if err := draft.WriteFile(after); err != nil {
		return value, s.explain(err)
	}
	return value, s.explain(logs.WhenNotBusy(func() error { return draft.Rename(s.file(file)) }))
}
