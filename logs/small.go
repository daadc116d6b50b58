package logs

import (
	"bytes"
	"io"
	"os"

	"earshot/logs/confined"
)

// ReadLineFile returns the content of a file that holds one short line, such as a lock.
// The result may lie in buffer. It is quickest if the line fits there.
func ReadLineFile(path confined.Path, buffer []byte) ([]byte, error) {
	var n int
	err := WhenNotBusy(func() (err error) {
		n, err = path.ReadStart(buffer)
		return err
	})
	if err != nil {
		return nil, err
	}
	if n < len(buffer) && bytes.IndexByte(buffer[:n], '\n') >= 0 {
		return buffer[:n], nil
	}
	// The line is long, or a mount has cached the size of an earlier file.
	return ReadAfresh(path)
}

// ReadAfresh reads a short file whole, also on a mount that has cached an older size.
func ReadAfresh(path confined.Path) ([]byte, error) {
	var file *os.File
	err := WhenNotBusy(func() (err error) {
		file, err = path.Open(os.O_RDONLY)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := FreshSize(file); err != nil {
		return nil, err
	}
	const most = 1 << 20 // whatever is longer is no file of ours
	return io.ReadAll(io.LimitReader(file, most))
}
