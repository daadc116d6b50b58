package mesh

import (
	"encoding/json"
	"io/fs"
	"path"
	"sync"

	"earshot/logs"
)

var allRecords sync.Map

// memoryRecords are those of the folder with this path.
type memoryRecords string

func (m memoryRecords) Read(kind, name string, value any) error {
	content, found := allRecords.Load(path.Join(string(m), kind, name))
	if !found {
		return fs.ErrNotExist
	}
	return json.Unmarshal(content.([]byte), value)
}

func (m memoryRecords) Write(kind, name string, value any) error {
	allRecords.Store(path.Join(string(m), kind, name), logs.Encode(value))
	return nil
}

func (m memoryRecords) Remove(kind, name string) error {
	allRecords.Delete(path.Join(string(m), kind, name))
	return nil
}
