package presence

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"earshot/logs"
	"earshot/logs/confined"
	"earshot/mesh/internal/ident"
)

// Pauses is the file paused.json: whether all bells are stopped, and the exceptions by name.
type Pauses struct {
	All    bool            `json:"all"`
	Agents map[string]bool `json:"agents,omitempty"`
}

func (s *Store) pausesPath() confined.Path { return s.file("paused.json") }

// Pauses reads the file. One that is missing or damaged pauses nobody.
func (s *Store) Pauses() Pauses { return readOrZero[Pauses](s.pausesPath()) }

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
	lock, err := s.folder.Lock("all", "pause")
	if err != nil {
		return s.explain(err)
	}
	defer lock.Release()

	pauses := s.Pauses()
	if pauses.Agents == nil {
		pauses.Agents = map[string]bool{}
	}
	change(&pauses)
	draft := s.file("paused.json.new")
	if err := draft.WriteFile(logs.Encode(pauses)); err != nil {
		return s.explain(err)
	}
	return s.explain(draft.Rename(s.pausesPath()))
}

// WhyMuted says why a pause or the wake budget stops an agent's bell, or is "" if neither does.
// Users see a muted bell as "held".
func (p *Profile) WhyMuted(name string, pauses Pauses, now time.Time) string {
	paused, named := pauses.Agents[name]
	local, machine := ident.Split(name)
	switch {
	case p.MutedThere:
		return fmt.Sprintf("paused or over its wake budget: `earshot resume %s` on %s lifts it", local, machine)
	case !ident.IsAgent(name) || machine != "":
		return ""
	case paused:
		return fmt.Sprintf("paused: `earshot resume %s` lifts it", name)
	case pauses.All && !named:
		return "paused: `earshot resume` lifts it"
	case now.Before(p.SpentUntil) && Within(time.Hour+time.Minute, p.SpentUntil, now):
		return fmt.Sprintf("over its wake budget until %s: `earshot resume %s` lifts it", p.SpentUntil.Local().Format("15:04"), name)
	}
	return ""
}

// WhyUnrung says why new mail from a sender would not ring a bell that is not muted, or is "" if it would.
func (b Bell) WhyUnrung(from string, now time.Time) string {
	sender, _ := ident.Split(from)
	switch {
	case b.Stalled != "":
		return "Its bell cannot ring: " + b.Stalled
	case now.Before(b.NextBell) && sender != ident.Human:
		return "It was rung for earlier mail and has not fetched it yet. It gets this with that fetch, and is not rung again before " +
			b.NextBell.Local().Format("15:04") + "."
	}
	return ""
}

// SpendWake counts a bell against the hour's budget. A budget of zero is no limit.
func (p *Profile) SpendWake(perHour int, now time.Time) {
	if perHour <= 0 {
		return
	}
	p.Bells = slices.DeleteFunc(p.Bells, func(rung int64) bool { return !Within(time.Hour, time.Unix(rung, 0), now) })
	p.Bells = append(p.Bells, now.Unix())
	p.LimitWakes(perHour)
}

// LimitWakes holds the bells so far against a budget, which may have changed since they rang.
func (p *Profile) LimitWakes(perHour int) {
	p.SpentUntil = time.Time{}
	if over := len(p.Bells) - perHour; perHour > 0 && over >= 0 {
		p.SpentUntil = time.Unix(p.Bells[over], 0).UTC().Add(time.Hour)
	}
}

// RenewBell gives back the hour's budget, and has the owner ring again for mail that is still unread.
func (p *Profile) RenewBell() {
	p.Bells = nil
	p.SpentUntil = time.Time{}
	p.Resumes++
	if p.Owner != nil {
		p.Owner.NextBell = time.Time{}
	}
}
