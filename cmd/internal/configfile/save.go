package configfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged says that a file was written between its Load and its Save. Load it again.
var ErrChanged = errors.New("another program changed it just now")

// Save writes the edits, and keeps the file's owner, mode and links. A new file
// and its new folders are private, and belong to the owner of the folder that
// they are made in. A file that Save created is deleted once its content is removed.
func (f *File) Save() error {
	if !f.Changed() {
		return nil
	}
	target, err := followLinks(f.name)
	if err != nil {
		return err
	}
	if !f.exists {
		return create(target, f.Text())
	}
	if err := f.Writable(); err != nil {
		return err
	}
	current, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if string(current) != f.original {
		return ErrChanged
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}

	content := f.Text()
	if content == "" && f.addedNewline == "" {
		if target == f.name && isOnlyName(target) {
			return os.Remove(target)
		}
		// Someone linked to it since, so it has to stay, and an empty file is not valid JSON.
		if filepath.Ext(f.name) == ".json" {
			content = "{}\n"
		}
	}
	// A rename is the better way, since no reader sees half a file. But it would part a file from
	// its hard links, and cannot be done to a mounted file or to another user's.
	if isOnlyName(target) && replace(target, info, content) == nil {
		return nil
	}
	return overwrite(target, f.original, content)
}

// Writable returns the reason, if there is one, why Save may not change an existing file.
func (f *File) Writable() error {
	if !f.exists {
		return nil
	}
	file, err := os.OpenFile(f.name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Mode()&0o222 == 0 { // root could write it, but its owner did not want that
		return errors.New("it is read-only")
	}
	return err
}

// followLinks returns the file that a name stands for, even if that does not exist yet.
func followLinks(name string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(name)
		if err != nil {
			return name, nil // it is no link
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(name))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		name = target
	}
	return "", errors.New("its symbolic links form a loop")
}

func create(name, content string) error {
	dir, err := makeDirs(filepath.Dir(name))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_ = copyOwner(name, dir) // only root may give files away, and nobody else needs to
	if err := finish(file, content); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// makeDirs is os.MkdirAll, but root leaves a user no folder that they cannot read. It returns the nearest one that existed.
func makeDirs(dir string) (fs.FileInfo, error) {
	info, err := os.Stat(dir)
	if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return info, err
	}
	existing, err := makeDirs(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	_ = copyOwner(dir, existing) // as in create
	return existing, nil
}

func replace(name string, old fs.FileInfo, content string) error {
	draft, err := os.CreateTemp(filepath.Dir(name), ".earshot")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = errors.Join(finish(draft, content), copyOwner(draft.Name(), old), os.Chmod(draft.Name(), old.Mode()))
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}

// overwrite writes into the file itself. If that fails, as on a full disk, it puts the old content back.
func overwrite(name, old, content string) error {
	write := func(content string) error {
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return finish(file, content)
	}
	if err := write(content); err != nil {
		return errors.Join(err, write(old))
	}
	return nil
}

// finish makes content all that a file holds, on the disk, and closes it.
func finish(file *os.File, content string) error {
	_, err := file.WriteString(content)
	if err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
