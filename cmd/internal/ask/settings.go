package ask

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/configfile"
)

// LinkFolder makes a stand-in for a CLI's folder, with a link to each entry but those left out. A CLI
// that has no flag against hooks and the like is pointed there, and keeps its sign-in and its sessions.
func LinkFolder(dir, standIn string, leaveOut ...string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(standIn, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(leaveOut, entry.Name()) {
			continue
		}
		if err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(standIn, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// HooksStay is the [Run.Writes] of a run whose stand-in could not be made.
func HooksStay(err error) string {
	return "its hooks and plugins could not be turned off (" + err.Error() + "; on Windows, links take Developer Mode)"
}

// CopySettings saves a settings file under another name, without the given keys.
func CopySettings(from, to string, without ...configfile.Path) error {
	file, err := configfile.Load(from)
	if err != nil {
		return err
	}
	for _, path := range without {
		if err := file.Remove(path); err != nil {
			return err
		}
	}
	if file.Text() == "" {
		return nil
	}
	return os.WriteFile(to, []byte(file.Text()), 0o600)
}

// SetSetting changes one value in a file that [CopySettings] may have saved.
func SetSetting(name string, path configfile.Path, value any) error {
	file, err := configfile.Load(name)
	if err != nil {
		return err
	}
	if err := file.Set(path, value); err != nil {
		return err
	}
	return file.Save()
}
