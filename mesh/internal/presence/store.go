package presence

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// A Store is the profiles and pauses of one folder. It is safe for concurrent use.
type Store struct {
	// BeforeWrite, if set, can fail an update. A simulation uses it.
	BeforeWrite func() error

	dir    string
	folder *logs.Folder
	now    func() time.Time
	parsed sync.Map // a parsedProfile for each name

	namingsMu sync.Mutex
	namings   logs.Table // NamingsLog, by name
}

// A parsedProfile spares parsing the same bytes again: they change once in five seconds, and each call reads them.
type parsedProfile struct {
	content []byte
	profile Profile
}

// NewStore returns the profiles of the mesh in dir, whose logs and locks are in folder.
func NewStore(dir string, folder *logs.Folder, now func() time.Time) *Store {
	return &Store{dir: dir, folder: folder, now: now}
}

// Path returns the file of a name's profile.
func (s *Store) Path(name string) string { return s.profileFile(name).String() }

func (s *Store) profileFile(name string) confined.Path { return s.file("agents/" + name + ".json") }

func (s *Store) file(name string) confined.Path { return confined.Root(s.dir).Join(name) }

// Names lists, sorted, every name that has a log or a profile.
func (s *Store) Names() ([]string, error) {
	names, err := s.folder.Names()
	names = slices.DeleteFunc(names, func(name string) bool { return name == ident.Changes })
	files, _ := s.file("agents").List() // the folder may be deleted at any time
	for _, file := range files {
		if name, isProfile := strings.CutSuffix(file.Name(), ".json"); isProfile {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !ident.IsSpelled(name) })
	return names, s.explain(err)
}

// IsUsed reports whether a name has a log or a profile.
func (s *Store) IsUsed(name string) bool { return exists(s.folder.Path(name)) || s.HasProfile(name) }

// HasProfile reports whether the name's file exists.
func (s *Store) HasProfile(name string) bool { return exists(s.Path(name)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

type profileBuffer [2048]byte

// profileBuffers keeps these off the stack. Each tool call runs on a new goroutine, whose stack is slow to grow.
var profileBuffers = sync.Pool{New: func() any { return new(profileBuffer) }}

// Profile is empty if the name has none, or a damaged one. Do not change what its fields point to.
func (s *Store) Profile(name string) *Profile {
	buffer := profileBuffers.Get().(*profileBuffer)
	defer profileBuffers.Put(buffer)
	content, err := logs.ReadLineFile(s.profileFile(name), buffer[:])
	if err != nil {
		return failedToRead(err)
	}
	if cached, ok := s.parsed.Load(name); ok && bytes.Equal(cached.(parsedProfile).content, content) {
		p := cached.(parsedProfile).profile
		return &p
	}
	kept := bytes.Clone(content)
	p, ok := parseProfile(kept)
	if !ok {
		return s.profileUnderLock(name)
	}
	s.parsed.Store(name, parsedProfile{content: kept, profile: *p})
	return p
}

func failedToRead(err error) *Profile {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return new(Profile)
	}
	return &Profile{unreadable: err}
}

// profileUnderLock reads a profile again that was caught in the middle of a write, or cut off at a cached size.
func (s *Store) profileUnderLock(name string) *Profile {
	lock, err := s.folder.Lock(name, "agent")
	if err != nil {
		return failedToRead(err)
	}
	defer lock.Release()
	content, err := logs.ReadAfresh(s.profileFile(name))
	if err != nil {
		return failedToRead(err)
	}
	p, _ := parseProfile(content)
	return p
}

// readFresh reads all of a file, also on a mount that has cached an older size.
func readFresh(file *os.File) ([]byte, error) {
	if _, err := logs.FreshSize(file); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

func parseProfile(content []byte) (*Profile, bool) {
	p := new(Profile)
	if json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), p) != nil {
		return new(Profile), false
	}
	return p, true
}

// errLockBroken keeps a writer that was suspended from putting an old owner back.
var errLockBroken = errors.New("the profile's lock was broken")

// Update applies change under the profile's lock. If change fails, nothing is written or created.
// It may be called more than once.
func (s *Store) Update(name string, change func(*Profile) error) error {
	if s.BeforeWrite != nil {
		if err := s.BeforeWrite(); err != nil {
			return err
		}
	}
	for {
		if err := s.tryUpdate(name, change); !errors.Is(err, errLockBroken) {
			return err
		}
	}
}

// tryUpdate writes in place: a rename costs a flush on ext4, and fails on Windows while someone reads.
func (s *Store) tryUpdate(name string, change func(*Profile) error) error {
	lock, err := s.folder.Lock(name, "agent")
	if err != nil {
		return s.explain(err)
	}
	defer lock.Release()

	var old []byte
	file, err := s.profileFile(name).Open(os.O_RDWR)
	if err == nil {
		defer file.Close()
		old, err = readFresh(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.explain(err)
	}
	p, _ := parseProfile(old)
	if err := change(p); err != nil {
		return err
	}
	content := logs.Encode(p)
	padding := bytes.Repeat([]byte{' '}, max(0, len(old)-len(content)))
	if !lock.Stands() {
		return errLockBroken
	}
	if file == nil {
		return s.explain(s.profileFile(name).WriteFile(content))
	}
	_, err = file.WriteAt(append(content, padding...), 0)
	return s.explain(err)
}

// readOrZero returns the zero value for a JSON file that is missing or damaged.
func readOrZero[T any](path confined.Path) T {
	var value, zero T
	content, err := path.ReadFile()
	if err != nil || json.Unmarshal(content, &value) != nil {
		return zero
	}
	return value
}

func (s *Store) explain(err error) error { return fault.Explain(s.dir, err) }
