package mesh

import (
	"cmp"
	"slices"
	"time"
)

// playWatch plays the lines that are about the watch, and about what needs the person.
func (s *scenario) playWatch(verb, object string) bool {
	switch verb {
	case "library":
		s.isLibrary = true
		s.folder.options.Watch = nil
	case "start":
		s.succeeded(errorOf(s.folder.Expect(Project{}, object)))
		s.succeeded(s.folder.NoteStarted(object))
	case "stop":
		s.succeeded(s.folder.NoteStopped(object))
		if a := s.actors[object]; a != nil {
			a.quit()
		}
	case "dismiss":
		if !s.folder.profiles.IsUsed(object) {
			object = s.id(object)
		}
		s.succeeded(s.folder.Dismiss(object))
	case "reboot":
		s.reboot()
		s.slept += s.duration(object)
	case "kill-watch":
		for _, keeper := range s.keepers {
			keeper.kill()
		}
	case "watch":
		s.tell("kept: %v", slices.ContainsFunc(s.keepers, func(p *process) bool { return !p.isDead }))
	case "needs":
		s.tellNeeds()
	case "jobs":
		s.tellJobs()
	default:
		return false
	}
	return true
}

func (s *scenario) tellJobs() {
	open, err := s.folder.View().RequestsSince("", time.Time{})
	s.succeeded(err)
	for _, job := range s.folder.View().WithHindrances(open) {
		s.tell("%s with %s: %s", job.ID, job.To, cmp.Or(string(job.Hindrance), "under way"))
	}
}

func (s *scenario) tellNeeds() {
	monitor, err := s.folder.View().Monitor("")
	s.succeeded(err)
	defer monitor.Close()
	needs := monitor.Needs().Calling(s.now())
	for _, entry := range needs.Mail {
		s.tell("message: %s from %s", entry.ID, entry.From)
	}
	for _, agent := range slices.Concat(needs.Blocked, needs.Limited) {
		s.tell("%s: %s", agent.Activity, agent.Name)
	}
	for _, stall := range needs.Stalls {
		s.tell("stalled: %s", stall.Text)
	}
	if len(s.outcomes) == 0 {
		s.tell("nobody needs the person")
	}
}
