package mesh

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/internal/redact"
)

// RedactedText is what a message reads after [Mesh.Redact].
const RedactedText = mailbox.Redacted

// A Redaction is the outcome of [Mesh.Redact].
type Redaction struct {
	IDs []string `json:"redacted"`
	// Files lists those in which a text was overwritten.
	Files []string `json:"files"`
	// Compressed lists the archives in the folder, which were not searched.
	Compressed []string `json:"compressed,omitempty"`
}

// Redact overwrites the text of messages or pings wherever the folder holds it:
// in logs, rotated logs, torn lines and the link's bad input. No byte moves, so
// read marks and cursors hold. Viewers get an [Event] with Redacted set.
//
// One id that is unknown refuses them all. After any other error, or a crash,
// some copies may be left, and calling it again finishes the job.
func (m *Mesh) Redact(written []string) (Redaction, error) {
	ids, err := parseIDsToRedact(written)
	if err != nil {
		return Redaction{}, err
	}
	job := redactJob{mesh: m, ids: ids, inFile: map[string][]string{}, inLog: map[string][]string{}}
	job.search()
	for _, id := range ids {
		if !slices.Contains(job.found, id) {
			refusal := fault.Refuse("there is no message %s, so nothing was changed: copy the id from messages or history", id)
			return Redaction{}, errors.Join(refusal, errors.Join(job.errs...))
		}
	}
	job.note(mailbox.KindRedacting)
	files := job.overwrite()
	job.note(mailbox.KindRedacted)
	result := Redaction{IDs: ids, Files: files, Compressed: job.compressed}
	if len(job.errs) > 0 {
		return result, fmt.Errorf("the text may be left in some files: mend this and redact it again: %w", errors.Join(job.errs...))
	}
	return result, nil
}

func parseIDsToRedact(written []string) (ids []string, err error) {
	if len(written) == 0 || len(written) > MaxCount {
		return nil, fault.Refuse("give between 1 and %d ids, as messages and history show them", MaxCount)
	}
	for _, text := range written {
		id, err := ident.ParseID(text)
		if err != nil {
			return nil, err
		}
		ids = including(ids, id)
	}
	return ids, nil
}

func including(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// A redactJob goes on after an error, since every copy that goes counts.
type redactJob struct {
	mesh *Mesh
	ids  []string

	found []string
	// inFile has the ids that each file holds, by path, and inLog those that each log's viewers may show, by name.
	inFile, inLog map[string][]string
	compressed    []string
	errs          []error
}

var archiveExtensions = []string{".gz", ".tgz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z"}

// search looks at all that is in logs/, and at what has a log's name elsewhere in the folder.
func (job *redactJob) search() {
	logsDir := filepath.Dir(job.mesh.LogPath(Changes))
	job.walk(logsDir, "", func(string) bool { return true })
	job.walk(job.mesh.dir, "logs", func(name string) bool { return strings.Contains(name, ".jsonl") })
}

func (job *redactJob) walk(root, except string, wanted func(name string) bool) {
	// Unlike filepath.WalkDir, this follows a root that is a symbolic link.
	_ = fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, relative)
		switch {
		case err != nil:
			job.fail(err)
		case entry.IsDir() && relative == except:
			return fs.SkipDir
		case slices.Contains(archiveExtensions, filepath.Ext(path)):
			job.compressed = append(job.compressed, path)
		case wanted(entry.Name()) && isRegularFile(path):
			job.searchFile(path)
		}
		return nil
	})
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// fail passes over a file that has gone since it was listed, as locks do.
func (job *redactJob) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		job.errs = append(job.errs, err)
	}
}

func (job *redactJob) searchFile(path string) {
	copies, err := redact.Search(path, job.ids)
	job.fail(err)
	// A pane may still show what its log held before it was rotated.
	base, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	for _, c := range copies {
		job.found = including(job.found, c.ID)
		job.inFile[path] = including(job.inFile[path], c.ID)
		for _, name := range append(c.Names, base) {
			if ident.IsSpelled(name) && job.mesh.profiles.IsUsed(name) {
				job.inLog[name] = including(job.inLog[name], c.ID)
			}
		}
	}
}

// note tells the readers of each log. One of a newer format is left alone from then on.
func (job *redactJob) note(kind string) {
	for _, name := range slices.Sorted(maps.Keys(job.inLog)) {
		err := job.mesh.mail.NoteRedaction(name, kind, job.inLog[name])
		if errors.Is(err, mailbox.ErrNewerFormat) {
			delete(job.inLog, name)
			delete(job.inFile, job.mesh.LogPath(name))
		}
		job.fail(err)
	}
}

// overwrite returns the files that it has finished.
func (job *redactJob) overwrite() []string {
	done := []string{}
	for _, path := range slices.Sorted(maps.Keys(job.inFile)) {
		if err := redact.Overwrite(path, job.inFile[path]); err != nil {
			job.errs = append(job.errs, err)
			continue
		}
		done = append(done, path)
	}
	for name := range job.inLog {
		job.mesh.mail.DropIndex(name) // some versions saved the start of a request's text there
	}
	return done
}
