package testenv

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"earshot/cmd/internal/control"
	"earshot/mesh"
)

// Person returns the person's end of the channel to this world's agents.
func (e *Env) Person() control.Client {
	e.T.Helper()
	m, err := mesh.Open(e.Dir, mesh.Options{Private: recordsIn(e.Home)})
	Must(e.T, err)
	e.T.Cleanup(func() { m.Close() })
	return control.Client{Mesh: m}
}

// recordsIn reads the private state of a home that is not this process's, and that has one earshot folder.
type recordsIn string

func (home recordsIn) Read(kind, name string, value any) error {
	paths, _ := filepath.Glob(filepath.Join(string(home), ".local/state/earshot/folders/*", kind, name+".json"))
	if len(paths) != 1 {
		return fs.ErrNotExist
	}
	content, err := os.ReadFile(paths[0])
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}

func (recordsIn) Write(string, string, any) error { return errors.ErrUnsupported }
func (recordsIn) Remove(string, string) error     { return errors.ErrUnsupported }
