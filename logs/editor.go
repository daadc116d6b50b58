package logs

import (
	"os"

	"earshot/logs/confined"
)

// OpenPath reads any file of lines, such as a log that was rotated away.
func OpenPath(path confined.Path) (*Reader, error) { return openReader(path, os.O_RDONLY) }

// An Editor reads a file of lines and overwrites parts of it. It is the one
// exception to appending. No byte moves, so offsets stay valid and it needs no lock.
type Editor struct{ *Reader }

// Edit opens an existing file. Close it when done.
func Edit(path confined.Path) (Editor, error) {
	r, err := openReader(path, os.O_RDWR)
	return Editor{Reader: r}, err
}

// Overwrite replaces bytes that the file already has. A reader, or a crash, may see any mix of the old and the new.
func (e Editor) Overwrite(offset int64, content []byte) error {
	_, err := e.file.WriteAt(content, offset)
	return err
}

// Sync returns once what was overwritten is on the disk.
func (e Editor) Sync() error { return syncData(e.file) }
