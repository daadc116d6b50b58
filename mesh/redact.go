package mesh

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"earshot/logs"
	"earshot/logs/confined"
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
// in logs, rotated logs, torn lines and the link's bad input. A notice with the
// last words about one of them goes too, and no send under way stores another copy.
// No byte moves, so read marks and cursors hold. Viewers get an [view.Event] with Redacted set.
//
// One id that is unknown refuses them all. After any other error, or a crash,
// some copies may be left, and calling it again finishes the job.
func (m *Mesh) Redact(written []string) (Redaction, error) {
	ids, err := parseIDs(written)
	if err != nil {
		return Redaction{}, err
	}
	known := m.searchFolder(redact.Wanted{IDs: ids})
	for _, id := range ids {
		if !known.found[id] {
			refusal := fault.Refuse("there is no message %s, so nothing was changed: copy the id from messages or history", id)
			return Redaction{}, errors.Join(refusal, errors.Join(known.errs...))
		}
	}
	announceErr := m.mail.AnnounceRedaction(ids)
	// Only a search after the announcement is sure to see every copy.
	job := m.searchFolder(redact.Wanted{IDs: ids, Starts: known.starts})
	job.fail(announceErr)
	job.note(mailbox.KindRedacting)
	files := job.overwrite()
	job.note(mailbox.KindRedacted)
	for _, id := range slices.Sorted(maps.Keys(job.found)) {
		ids = including(ids, id)
	}
	result := Redaction{IDs: ids, Files: files, Compressed: job.compressed}
	if len(job.errs) > 0 {
		return result, fmt.Errorf("the text may be left in some files: mend this and redact it again: %w", errors.Join(job.errs...))
	}
	return result, nil
}

// Unlisted returns the ids under which [Mesh.Redact] can find a text that a [view.Query] does not:
// those of pings, damaged lines, files that were rotated away and, unless the query had them, asks.
func (m *Mesh) Unlisted(search string, withAsks bool) ([]string, error) {
	search = strings.ToLower(search)
	job := m.searchFolder(redact.Wanted{Text: search, Sieve: logs.Searching(search)})
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(job.found)) {
		kind := job.listed[id]
		if ident.ValidID(id) && (kind == "" || kind == mailbox.KindAsk && !withAsks) {
			ids = append(ids, id)
		}
	}
	return ids, errors.Join(job.errs...)
}

func parseIDs(written []string) (ids []string, err error) {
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
	mesh   *Mesh
	wanted redact.Wanted

	found map[string]bool
	// listed has the kind of those that history can show.
	listed map[string]string
	// starts has the start of each wanted id's text.
	starts map[string][]byte
	// inFile has the paths that hold a copy, and inLog the ids that each log's viewers may show, by name.
	inFile     map[confined.Path]bool
	inLog      map[string][]string
	compressed []string
	errs       []error
}

var archiveExtensions = []string{".gz", ".tgz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z"}

// searchFolder looks at all that is in logs/, and at what has a log's name elsewhere in the folder.
func (m *Mesh) searchFolder(wanted redact.Wanted) *redactJob {
	job := &redactJob{mesh: m, wanted: wanted, found: map[string]bool{}, listed: map[string]string{}, starts: map[string][]byte{}, inFile: map[confined.Path]bool{}, inLog: map[string][]string{}}
	job.walk(confined.Root(m.dir), false)
	return job
}

func (job *redactJob) walk(dir confined.Path, inLogs bool) {
	entries, err := dir.List()
	job.fail(err)
	for _, entry := range entries {
		path := dir.Join(entry.Name())
		isLogs := path == job.mesh.logs.File(Changes).Dir()
		switch {
		case entry.IsDir() || isLogs:
			job.walk(path, inLogs || isLogs)
		case slices.Contains(archiveExtensions, filepath.Ext(entry.Name())):
			job.compressed = append(job.compressed, path.String())
		case inLogs || hasLogName(path):
			job.searchFile(path)
		}
	}
	slices.Sort(job.compressed)
}

func hasLogName(path confined.Path) bool {
	return strings.Contains(filepath.Base(path.String()), ".jsonl")
}

// fail passes over a file that has gone since it was listed, as locks do.
func (job *redactJob) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		job.errs = append(job.errs, err)
	}
}

func (job *redactJob) searchFile(path confined.Path) {
	copies, err := redact.Search(path, job.wanted)
	if errors.Is(err, confined.ErrRefused) && !hasLogName(path) {
		return // every lock is a hard link
	}
	job.fail(err)
	// A pane may still show what its log held before it was rotated.
	base, _, _ := strings.Cut(filepath.Base(path.String()), ".jsonl")
	for _, c := range copies {
		job.found[c.ID] = true
		job.inFile[path] = true
		if job.wanted.Text != "" {
			if c.Kind != "" && path == job.mesh.logs.File(base) {
				job.listed[c.ID] = c.Kind
			}
			continue // a search overwrites nothing
		}
		// A copy that an earlier run has reached no longer tells the text.
		if c.Start != nil && (job.starts[c.ID] == nil || !bytes.Contains(c.Start, []byte(RedactedText))) {
			job.starts[c.ID] = c.Start
		}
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
			delete(job.inFile, job.mesh.logs.File(name))
		}
		job.fail(err)
	}
}

// overwrite returns the files that it has finished.
func (job *redactJob) overwrite() []string {
	done := []string{}
	paths := slices.SortedFunc(maps.Keys(job.inFile), func(a, b confined.Path) int { return strings.Compare(a.String(), b.String()) })
	// Torn lines go first, since they can be found only while a whole copy tells the text.
	for _, path := range paths {
		_ = redact.Overwrite(path, redact.Wanted{Starts: job.wanted.Starts}) // the next loop tries again, and reports
	}
	for _, path := range paths {
		if err := redact.Overwrite(path, job.wanted); err != nil {
			job.errs = append(job.errs, err)
			continue
		}
		done = append(done, path.String())
	}
	for name := range job.inLog {
		job.mesh.mail.DropIndex(name) // some versions saved the start of a request's text there
	}
	return done
}
