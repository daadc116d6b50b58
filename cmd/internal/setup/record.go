package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/state"
)

// A record is what setup remembers because the CLIs' files cannot say it. It is private state.
// Files are known by their real paths, so accounts that share a file share what is known of it.
// Earlier versions kept no record: unrecorded.go tells what they did from the files.
type record struct {
	// Accounts are those that are set up, by accountKey.
	Accounts map[string]account `json:"accounts"`
	// Rules are those that setup has added to a file. Any other is the user's, whatever it says.
	Rules map[string][]string `json:"rules"`
	// Entries are those that the user made under another name, as they were before setup.
	Entries map[string]Launch `json:"entries"`
	// Folders are those that setup has made.
	Folders []string `json:"folders"`
}

// An account is one folder of a CLI's settings. People keep several, often with files linked between them.
type account struct {
	CLI      string   `json:"cli"`
	Folder   string   `json:"folder"`
	Files    []string `json:"files"`
	AutoName bool     `json:"auto_name"`
	Hooks    bool     `json:"hooks"`
	// IsRemoved says that it is known only because it may read files of an account that is still set up.
	IsRemoved bool `json:"is_removed,omitempty"`
}

func (c *CLI) accountFolder() string {
	return state.RealPath(filepath.Dir(c.Server().Change().File))
}

func (c *CLI) accountKey() string { return c.Name + " " + c.accountFolder() }

func (c *CLI) account(chosen Choices) account {
	known := account{CLI: c.Name, Folder: c.accountFolder(), AutoName: chosen.autoName, Hooks: chosen.Hooks}
	for _, step := range c.steps() {
		known.Files = append(known.Files, absolute(subjectOf(step)))
	}
	return known
}

// KeyOf returns the key under which the record knows a file.
func KeyOf(file *configfile.File) string { return state.RealPath(file.Name()) }

func newRecord() *record {
	return &record{Accounts: map[string]account{}, Rules: map[string][]string{}, Entries: map[string]Launch{}}
}

func (r *record) isEmpty() bool {
	return len(r.Accounts)+len(r.Rules)+len(r.Entries)+len(r.Folders) == 0
}

// An edit is one step's changes to files and to the record, which are saved together.
type edit struct {
	configfile.Batch
	Record     *record
	recordFile *configfile.File
}

// loadRecord goes through configfile and not the store, which would leave root's files in a user's home.
func (e *edit) loadRecord() error {
	name, err := state.OfUser().Path("setup", "record")
	if err != nil {
		return err
	}
	e.Record = newRecord()
	e.recordFile, err = e.Load(name)
	if err != nil || e.recordFile.Text() == "" {
		return err
	}
	if err := json.Unmarshal([]byte(e.recordFile.Text()), e.Record); err != nil {
		return fmt.Errorf("%s is damaged (%w): delete it", name, err)
	}
	return nil
}

func readRecord() (*record, error) {
	var e edit
	err := e.loadRecord()
	return e.Record, err
}

// changeRecord is an edit of the record alone.
func (s Setup) changeRecord(change func(*record)) error {
	var e edit
	if err := e.loadRecord(); err != nil {
		return err
	}
	change(e.Record)
	return e.save(s.DryRun)
}

// changedFiles leaves out the record.
func (e *edit) changedFiles() []*configfile.File {
	return slices.DeleteFunc(e.Changed(), func(f *configfile.File) bool { return f == e.recordFile })
}

func (e *edit) save(dryRun bool) error {
	for _, file := range e.changedFiles() {
		e.Record.willMakeFoldersFor(file.Name())
	}
	if e.Record.isEmpty() {
		e.recordFile.Replace("")
	} else {
		e.Record.willMakeFoldersFor(e.recordFile.Name())
		e.recordFile.Replace(cli.IndentedJSON(e.Record))
	}
	if dryRun {
		return e.Writable()
	}
	return e.Save()
}

func (r *record) willMakeFoldersFor(file string) {
	for _, folder := range missingFoldersOf(file) {
		r.made(folder)
	}
}

func missingFoldersOf(file string) []string {
	folder := filepath.Dir(state.RealPath(file))
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == file {
		return nil
	}
	return append(missingFoldersOf(folder), folder)
}

func (r *record) made(folder string) {
	if !slices.Contains(r.Folders, folder) {
		r.Folders = append(r.Folders, folder)
	}
}

// recordFolders takes folders that were missing, and notes those that are there now.
func (s Setup) recordFolders(wereMissing []string) error {
	return s.changeRecord(func(r *record) {
		for _, folder := range wereMissing {
			if cli.IsDir(folder) {
				r.made(folder)
			}
		}
	})
}

// removeEmptyFolders deletes those that setup made and nobody uses. With the last account, the record goes too.
func (s Setup) removeEmptyFolders() error {
	var folders []string
	err := s.changeRecord(func(r *record) {
		folders = slices.Clone(r.Folders)
		if len(r.Accounts) == 0 {
			r.Folders = nil
		}
	})
	if err != nil || s.DryRun {
		return err
	}
	slices.Sort(folders)
	for _, folder := range slices.Backward(folders) {
		_ = syscall.Rmdir(folder) // which refuses one that holds anything
	}
	return nil
}

// sharer returns the folder of another account of this CLI that is set up and reads this same file, or "".
func (r *record) sharer(c *CLI, file string) string {
	isThatFile := func(other string) bool { return configfile.Same(other, file) }
	for _, other := range r.otherAccounts(c) {
		if cli.IsFile(file) && slices.ContainsFunc(other.Files, isThatFile) {
			return other.Folder
		}
	}
	return ""
}

// otherAccounts returns those that are still set up, and whose folder is not gone.
func (r *record) otherAccounts(c *CLI) []account {
	var others []account
	for _, key := range slices.Sorted(maps.Keys(r.Accounts)) {
		if other := r.Accounts[key]; other.CLI == c.Name && key != c.accountKey() && !other.IsRemoved && cli.IsDir(other.Folder) {
			others = append(others, other)
		}
	}
	return others
}

// removeAccount forgets all of a CLI's accounts with the last one that was set up.
func (r *record) removeAccount(c *CLI) {
	if len(r.otherAccounts(c)) == 0 {
		maps.DeleteFunc(r.Accounts, func(_ string, known account) bool { return known.CLI == c.Name })
		return
	}
	r.Accounts[c.accountKey()] = account{CLI: c.Name, Folder: c.accountFolder(), IsRemoved: true}
}

// AccountFolders lists the folders of the accounts of a CLI that setup knows.
func AccountFolders(name string) (folders []string) {
	known, err := readRecord()
	if err != nil {
		return nil // a run of setup has reported that
	}
	for _, account := range known.Accounts {
		if account.CLI == name {
			folders = append(folders, account.Folder)
		}
	}
	return folders
}
