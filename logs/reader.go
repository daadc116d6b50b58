package logs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"

	"earshot/logs/confined"
)

const (
	// Blocks start small, since most reads want a line or two, and grow as a scan goes on.
	firstBlock = 2 << 10
	scanBlock  = 128 << 10
	// maxLine holds 1 MiB of text in which every byte is escaped. A longer line is damage.
	maxLine = 8 << 20
)

// A Line is one complete line of a log.
type Line struct {
	// Text lacks the line ending and any BOM. It is valid until the next line is read.
	Text []byte
	// Start is the line's offset, and End that of the next line.
	Start, End int64
}

// A Reader sees a log as long as it was when opened. It is not safe for concurrent use.
type Reader struct {
	path confined.Path
	file *os.File
	size int64
	err  error
}

// Open reads the named log. One that does not exist is empty.
func (f *Folder) Open(name string) (*Reader, error) {
	r, err := openReader(f.File(name), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return &Reader{}, nil
	}
	return r, err
}

func openReader(path confined.Path, flags int) (*Reader, error) {
	file, err := path.Open(flags)
	if err != nil {
		return nil, err
	}
	size, err := FreshSize(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &Reader{path: path, file: file, size: size}, nil
}

// FreshSize returns a file's size and lets reads reach it. Some mounts otherwise
// end a read at the size that they have cached, without an error.
func FreshSize(file *os.File) (int64, error) { return freshSize(file) }

func statSize(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Close releases the file, if there is one.
func (r *Reader) Close() { r.file.Close() }

// Size is the length of the log in bytes, with any unfinished line.
func (r *Reader) Size() int64 { return r.size }

// Err returns the error, if any, that ended a read early.
func (r *Reader) Err() error { return r.err }

// Bytes returns the part of the log between two offsets.
func (r *Reader) Bytes(from, to int64) []byte { return r.read(nil, from, to) }

// read is Bytes, into the buffer reuse if that is large enough.
func (r *Reader) read(reuse []byte, from, to int64) []byte {
	length := min(to, r.size) - from
	if length <= 0 || from < 0 {
		return nil
	}
	if int64(cap(reuse)) < length {
		reuse = make([]byte, length)
	}
	_, err := r.file.ReadAt(reuse[:length], from)
	if err != nil || bytes.IndexByte(reuse[:length], 0) >= 0 {
		// A mount's cache can fall back to an older size, or still have the old
		// last page, which ends in zeros. Opening the file afresh mends both.
		if again, err := openReader(r.path, os.O_RDONLY); err == nil {
			again.Close()
		}
		_, err = r.file.ReadAt(reuse[:length], from)
	}
	if err != nil {
		if errors.Is(err, io.EOF) {
			err = &fs.PathError{Op: "read", Path: r.file.Name(), Err: errors.New("the log shrank while it was read")}
		}
		r.err = err
		return nil
	}
	return reuse[:length]
}

// End returns the offset after the last complete line.
func (r *Reader) End() int64 {
	var block []byte
	size := int64(64) // the last byte is usually the newline
	for to := r.size; to > 0 && r.err == nil; {
		from := max(0, to-size)
		block = r.read(block, from, to)
		if last := bytes.LastIndexByte(block, '\n'); last >= 0 {
			return from + int64(last) + 1
		}
		to = from
		size = scanBlock
	}
	return 0
}

// Forward yields, oldest first, the complete lines that start at or after from
// and before to. A line longer than 8 MiB has "…" for its text, and passes no sieve.
func (r *Reader) Forward(from, to int64, sieve Sieve) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var block []byte
		size := int64(firstBlock)
		for at := from; at < min(to, r.size); {
			block = r.read(block, at, at+size)
			lines := wholeLines(block)
			switch {
			case len(lines) > 0:
				if !yieldForward(lines, at, to, sieve, yield) {
					return
				}
				at += int64(len(lines))
				size = grow(size)
			case int64(len(block)) < size: // only an unfinished line is left
				return
			case size < maxLine: // the line is longer than the block
				size *= 2
			default: // the line is overlong
				// With a sieve nobody needs the line's end, if that lies beyond to.
				limit := r.size
				if sieve != nil {
					limit = min(limit, to)
				}
				end, found := r.lineEnd(block, at+size, limit)
				if !found {
					return
				}
				if sieve == nil && !yield(Line{Text: []byte("…"), Start: at, End: end}) {
					return
				}
				at = end
				size = firstBlock
			}
		}
	}
}

// At yields the lines that start at the given offsets.
func (r *Reader) At(starts ...int64) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, start := range starts {
			for line := range r.Forward(start, start+1, nil) {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// wholeLines returns a block up to its last newline.
func wholeLines(block []byte) []byte { return block[:bytes.LastIndexByte(block, '\n')+1] }

// yieldForward yields those of the lines at offset start that begin before to. It reports whether to go on.
func yieldForward(lines []byte, start, to int64, sieve Sieve, yield func(Line) bool) bool {
	if !sieve.passes(lines) {
		return true
	}
	for raw := range bytes.Lines(lines) {
		if start >= to {
			return false
		}
		if sieve.passes(raw) && !yield(NewLine(raw, start)) {
			return false
		}
		start += int64(len(raw))
	}
	return true
}

// lineEnd returns the offset after the first newline between from and to.
func (r *Reader) lineEnd(block []byte, from, to int64) (end int64, found bool) {
	for ; from < to && r.err == nil; from += scanBlock {
		block = r.read(block, from, from+scanBlock)
		if i := bytes.IndexByte(block, '\n'); i >= 0 {
			return from + int64(i) + 1, true
		}
	}
	return 0, false
}

// Backward yields, newest first, the complete lines between from, which must
// start a line, and to. It passes over lines longer than 8 MiB.
func (r *Reader) Backward(from, to int64, sieve Sieve) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var block []byte
		size := int64(firstBlock)
		for end := min(to, r.size); end > from && r.err == nil; {
			at := max(from, end-size)
			block = r.read(block, at, end)
			lines := wholeLines(block)
			end = at + int64(len(lines))
			if at > from && len(lines) > 0 {
				// The block's first line may have begun before it.
				lines = lines[bytes.IndexByte(lines, '\n')+1:]
				if len(lines) == 0 && size < maxLine {
					size *= 2
					continue
				}
				if len(lines) == 0 {
					end = at // the line is overlong
				}
			}
			end -= int64(len(lines))
			if !yieldBackward(lines, end, sieve, yield) {
				return
			}
			size = grow(size)
		}
	}
}

// yieldBackward yields the lines at offset start, last first. It reports whether to go on.
func yieldBackward(lines []byte, start int64, sieve Sieve, yield func(Line) bool) bool {
	if !sieve.passes(lines) {
		return true
	}
	for len(lines) > 0 {
		earlier := wholeLines(lines[:len(lines)-1])
		raw := lines[len(earlier):]
		if sieve.passes(raw) && !yield(NewLine(raw, start+int64(len(earlier)))) {
			return false
		}
		lines = earlier
	}
	return true
}

func grow(size int64) int64 { return max(size, min(2*size, scanBlock)) }

// NewLine returns the line whose bytes, with their newline, lie at start.
func NewLine(raw []byte, start int64) Line {
	text := bytes.TrimRight(bytes.TrimPrefix(raw, []byte("\ufeff")), "\r\n")
	return Line{Text: text, Start: start, End: start + int64(len(raw))}
}
