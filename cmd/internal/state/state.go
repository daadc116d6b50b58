// Package state keeps what must not lie in earshot's folder, which users open to containers and sandboxes:
// whatever decides what is run, which file is written, or which terminal is read or typed into.
//
// It is found from the home folder alone, since some CLIs give their MCP servers no other variable.
//
// The private state of one folder holds:
//
//	commands/, members/        each name's and each repository's last commands, from run and up
//	windows/                   the tmux pane in which such a command runs, by which its server finds the role
//	resumable/                 the conversation that up resumes, for each name and working folder
//	consents/, teams/, lock-*  for each repository: consent, which worktrees are set up, and who is starting an agent
//	downs/                     each repository's last down
//	sessions/                  a name's last session, which counts while the profile has its token
//	names/                     which chosen names a CLI has had in a working folder
//	conversations/             kept asks
//	pairing-codes/, pairings/  hashes of the pairing links, and of the browsers' credentials
//	proxies/, servers/         those links' hosts, and where each server listens
//	launch-*                   a named pipe that takes a command and its environment to a new window
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/robustio"
)

const extension = ".json"

// A Store is a private folder of JSON records, each of which has a kind and a name.
// If it has no safe place, every use of it returns the reason.
type Store struct {
	locate func() (dir string, err error)
}

// OfUser returns the records that belong to no earshot folder.
func OfUser() Store { return Store{locate: userDir} }

func userDir() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", errors.New("there is no home folder: set HOME")
	}
	return filepath.Join(home, ".local", "state", "earshot"), nil
}

// OfFolder returns the records that belong to an earshot folder, however its path is spelled.
// It looks for their place at the first use, since most commands need none.
func OfFolder(folder string) Store {
	return Store{locate: sync.OnceValues(func() (string, error) {
		dir, err := userDir()
		if err != nil {
			return "", err
		}
		key := sha256.Sum256([]byte(RealPath(folder)))
		dir = filepath.Join(dir, "folders", hex.EncodeToString(key[:8]))
		if Contains(folder, dir) {
			return "", fmt.Errorf("%s would be in reach of whoever may write to %s: set EARSHOT_DIR to a folder of its own", dir, folder)
		}
		return dir, nil
	})}
}

// At returns the store whose [Store.Dir] another process has passed on.
func At(dir string) Store { return Store{locate: func() (string, error) { return dir, nil }} }

// Dir returns the store's folder, after making it if need be.
func (s Store) Dir() (string, error) {
	dir, err := s.locate()
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// Append opens a plain file in the store's folder, for any number of processes to add to.
func (s Store) Append(name string) (*os.File, error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// Writable returns why no record can be written, if that is so.
func (s Store) Writable() error {
	if err := s.Write("", "probe", true); err != nil {
		return err
	}
	return s.Remove("", "probe")
}

// Path returns the file that holds a record.
func (s Store) Path(kind, name string) (string, error) {
	dir, err := s.locate()
	if err != nil {
		return "", err
	}
	file := name + extension
	if !filepath.IsLocal(file) || strings.ContainsAny(name, `/\`) {
		return "", fmt.Errorf("%q cannot name a private record", name)
	}
	return filepath.Join(dir, kind, file), nil
}

// Names lists the records of a kind. A store that cannot be read has none.
func (s Store) Names(kind string) (names []string) {
	dir, err := s.locate()
	if err != nil {
		return nil
	}
	files, _ := os.ReadDir(filepath.Join(dir, kind))
	for _, file := range files {
		if name, isRecord := strings.CutSuffix(file.Name(), extension); isRecord {
			names = append(names, name)
		}
	}
	return names
}

// Read decodes a record into value. If there is none, the error is [fs.ErrNotExist].
func (s Store) Read(kind, name string, value any) error {
	path, err := s.Path(kind, name)
	if err != nil {
		return err
	}
	content, err := robustio.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s is damaged (%w): delete it", path, err)
	}
	return nil
}

// Write replaces a record in one step, so that a reader sees the old one or the new.
func (s Store) Write(kind, name string, value any) error {
	path, err := s.Path(kind, name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = json.NewEncoder(draft).Encode(value)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return robustio.Rename(draft.Name(), path)
}

// Remove deletes a record, if there is one.
func (s Store) Remove(kind, name string) error {
	path, err := s.Path(kind, name)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
