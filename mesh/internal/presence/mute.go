package presence

import (
	"maps"
	"time"
)

// Pauses is the file paused.json: whether all bells are stopped, and the exceptions by name.
type Pauses struct {
	All    bool            `json:"all"`
	Agents map[string]bool `json:"agents,omitempty"`
	// Changed is when the file was written, and so no earlier than any of its pauses began.
	Changed time.Time `json:"changed,omitzero"`
}

const pausesFile = "paused.json"

// Pauses reads the file. One that is missing or damaged pauses nobody.
func (s *Store) Pauses() Pauses { return readOrZero[Pauses](s.file(pausesFile)) }

// SetPaused stops or releases one agent's bell or, for "", everyone's.
func (s *Store) SetPaused(name string, paused bool) error {
	return s.changePauses(func(pauses *Pauses) {
		switch {
		case name != "":
			pauses.Agents[name] = paused
		case paused:
			pauses.setAll(true)
		default:
			*pauses = Pauses{}
		}
	})
}

// LiftGeneralPause releases all bells but those that were paused by name.
func (s *Store) LiftGeneralPause() error {
	return s.changePauses(func(pauses *Pauses) { pauses.setAll(false) })
}

// setAll keeps the pauses by name, and drops the exceptions from an earlier pause of all.
func (p *Pauses) setAll(paused bool) {
	p.All = paused
	maps.DeleteFunc(p.Agents, func(_ string, pausedByName bool) bool { return !pausedByName })
}

func (s *Store) changePauses(change func(*Pauses)) error {
	_, err := updateFile(s, "pause", pausesFile, func(pauses *Pauses) {
		if pauses.Agents == nil {
			pauses.Agents = map[string]bool{}
		}
		change(pauses)
		pauses.Changed = s.now()
	})
	return err
}
