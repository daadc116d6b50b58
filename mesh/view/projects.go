package view

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// A ProjectList knows every project in which anything was ever said. Its first use reads
// all logs whole, and later ones what was appended. The zero value is ready to use.
type ProjectList struct {
	mu    sync.Mutex
	names map[string]bool
	read  offsets
}

// Names returns the projects of a folder, sorted.
func (p *ProjectList) Names(f Folder) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.names == nil {
		p.names = map[string]bool{"": true}
		p.read = offsets{}
	}
	names, err := f.Mail.Names()
	l := f.newLookup()
	defer l.Close()
	for _, name := range append(names, ident.Changes) {
		p.readOn(name, l.Log(name))
	}
	return slices.Sorted(maps.Keys(p.names))[1:], err
}

func (p *ProjectList) readOn(name string, log *mailbox.Log) {
	key := feedKey(name, log.ID)
	end := log.End()
	for line := range log.Forward(min(p.read[key], end), end, p.namesAnother) {
		if r, ok := mailbox.ParseRecord(line); ok {
			p.names[r.Project] = true
		} else if ping, ok := mailbox.ParsePing(line); ok {
			p.names[ping.Project] = true
		}
	}
	p.read[key] = end
}

// namesAnother is the sieve for lines with a project that is not known yet.
func (p *ProjectList) namesAnother(lines []byte) bool {
	for {
		_, rest, found := bytes.Cut(lines, []byte(`ject":"`))
		if !found {
			return false
		}
		var name []byte
		name, lines, _ = bytes.Cut(rest, []byte(`"`))
		if !p.names[string(name)] {
			return true
		}
	}
}
