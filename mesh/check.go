package mesh

import (
	"slices"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// Writable returns an error, with its remedy, if the folder cannot take a message.
func (m *Mesh) Writable() error {
	// A Folder of its own has to write a new file to take a lock, as a full disk would not allow.
	probe := logs.NewFolderIn(confined.Root(m.dir).Join("logs"))
	defer probe.Close()
	lock, err := probe.Lock("all", "probe")
	if err != nil {
		return fault.Explain(m.dir, err)
	}
	lock.Release()
	return nil
}

// Damage describes a log that is not whole.
type Damage struct {
	Log string `json:"log"`
	// Lines counts the damaged lines, which are skipped and kept. FirstLine is the number of the first.
	Lines     int `json:"lines,omitempty"`
	FirstLine int `json:"first_line,omitempty"`
	// Error says why the log cannot be read at all.
	Error string `json:"error,omitempty"`
}

// Check reads every log whole and reports those with damage.
func (m *Mesh) Check() ([]Damage, error) {
	names, err := m.mail.Names()
	if err != nil {
		return nil, err
	}
	var found []Damage
	for _, name := range append(names, Changes) {
		lines, firstLine, err := m.mail.CountDamage(name)
		damage := Damage{Log: m.LogPath(name), Lines: lines, FirstLine: firstLine}
		if err != nil {
			damage.Error = err.Error()
		}
		if lines > 0 || err != nil {
			found = append(found, damage)
		}
	}
	return found, nil
}

// OnOtherVersions lists this machine's live sessions that have another [Options.Version], or none.
func (m *Mesh) OnOtherVersions() []string {
	return slices.DeleteFunc(m.View().Online(), func(name string) bool {
		p := m.profiles.Profile(name)
		return ident.IsRemote(name) || !p.Beating(m.now()) || p.Owner.Version == m.options.Version
	})
}
