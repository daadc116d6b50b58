package replica

import (
	"os"
	"slices"

	"earshot/mesh/internal/ident"
)

// DetectReplacement reports whether the folder is no longer the one that was enrolled, or a
// local agent's log has shrunk since the last call, as when a backup is put back.
// The carrier should then start over from [Link.Take], and have the other machines
// send an [Outbox.Probe].
func (l *Link) DetectReplacement() (bool, error) {
	l.mu.Lock()
	before := l.logSizes
	l.logSizes = map[string]int64{}
	l.mu.Unlock()

	names, err := l.folder.Mail.Names()
	if err != nil {
		return false, err
	}
	sizes := map[string]int64{}
	for _, name := range slices.DeleteFunc(names, ident.IsRemote) {
		if file, err := os.Lstat(l.folder.Mail.Path(name)); err == nil {
			sizes[name] = file.Size()
			l.noteSize(name, file.Size())
		}
	}
	replaced := l.folder.enrolment() != l.enrolment
	for name, size := range before {
		if sizes[name] < size {
			replaced = true
		}
	}
	if replaced {
		l.mu.Lock()
		defer l.mu.Unlock()
		clear(l.mirrored) // the profiles are no longer those that Mirror wrote
	}
	return replaced, nil
}

// noteSize remembers that a local agent's log is at least so long.
func (l *Link) noteSize(name string, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.logSizes[name] = max(l.logSizes[name], size)
}
