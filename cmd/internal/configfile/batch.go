package configfile

import (
	"errors"
	"os"
	"slices"
)

// A Batch is files whose edits belong together: all are saved, or none. The zero value is empty.
type Batch struct {
	files []*File
}

// Load is the package's Load, but gives one File for all the names that links give to a file.
func (b *Batch) Load(name string) (*File, error) {
	if f := b.Loaded(name); f != nil {
		return f, nil
	}
	f, err := Load(name)
	if err == nil {
		b.files = append(b.files, f)
	}
	return f, err
}

// Loaded returns the file that Load has given for this name or another of its names, or nil.
func (b *Batch) Loaded(name string) *File {
	i := slices.IndexFunc(b.files, func(f *File) bool { return Same(f.name, name) })
	if i < 0 {
		return nil
	}
	return b.files[i]
}

// Same reports whether two names lead to one file or folder. It sees through links, letter case and bind mounts.
func Same(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return a == b || os.SameFile(infoA, infoB)
}

// Changed lists the files that have edits, in the order of their loading.
func (b *Batch) Changed() []*File {
	return slices.DeleteFunc(slices.Clone(b.files), func(f *File) bool { return !f.Changed() })
}

// Writable is [File.Writable] for all that have edits.
func (b *Batch) Writable() error {
	for _, f := range b.Changed() {
		if err := f.Writable(); err != nil {
			return b.blame(f, err)
		}
	}
	return nil
}

// Save saves every file. If one fails, it undoes those before it.
func (b *Batch) Save() error {
	if err := b.Writable(); err != nil {
		return err
	}
	changed := b.Changed()
	for i, f := range changed {
		err := f.Save()
		if err == nil {
			continue
		}
		err = b.blame(f, err)
		for _, saved := range changed[:i] {
			err = errors.Join(err, saved.undoSave())
		}
		return err
	}
	return nil
}

// blame names the file in an error, unless it is the first, which the batch is about.
func (b *Batch) blame(f *File, err error) error {
	if f == b.files[0] {
		return err
	}
	return &os.PathError{Op: "write", Path: f.name, Err: err}
}

func (f *File) undoSave() error {
	saved, err := Load(f.name)
	if err != nil {
		return err
	}
	if f.exists {
		saved.Rewrite(f.original)
	} else {
		saved.Replace("")
	}
	return saved.Save()
}
