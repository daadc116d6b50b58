package view

import (
	"time"

	"earshot/mesh/internal/agent"
)

// A Hindrance says in a word or two why an open job is stuck. It is "" for one that is under way.
// Besides those below, it can be the recipient's activity: blocked, limited or idle.
type Hindrance string

// The hindrances that are no activity.
const (
	HinderedNotUp   Hindrance = "not up"
	HinderedOffline Hindrance = "offline"
	HinderedOverdue Hindrance = "overdue"
	HinderedStalled Hindrance = "stalled" // also once the person has dismissed the stall, since that starts no work
	HinderedHeld    Hindrance = "bell held"
	HinderedUnwoken Hindrance = "not woken"
)

// An OpenJob is an open request to one recipient, and what keeps it from being done.
type OpenJob struct {
	Job
	Hindrance Hindrance `json:"hindrance,omitempty"`
}

// WithHindrances takes all the jobs that are open.
func (f Folder) WithHindrances(open []Job) []OpenJob {
	pauses := f.Profiles.Pauses()
	askers := map[string]bool{}
	for _, job := range open {
		askers[job.From] = true
	}
	recipients := map[string]recipient{}
	jobs := []OpenJob{}
	for _, job := range open {
		to, isKnown := recipients[job.To]
		if !isKnown {
			profile := f.Profiles.Profile(job.To)
			to.Agent = f.describeProfile(job.To, profile, pauses)
			awaitsSomething := askers[job.To] || to.Waiting || profile.Reach(job.To, pauses, f.Now()).Report.HasTasks
			// A shorter rest may end with a reminder's bell.
			to.hasStopped = to.Activity == agent.Idle && !awaitsSomething && f.Now().Sub(to.ActivitySince) >= time.Minute
			recipients[job.To] = to
		}
		jobs = append(jobs, OpenJob{Job: job, Hindrance: to.hindrance(job, f.Now())})
	}
	return jobs
}

type recipient struct {
	Agent
	// hasStopped says that it is idle, and waits for nothing that would start its next turn.
	hasStopped bool
}

func (to recipient) hindrance(job Job, now time.Time) Hindrance {
	switch {
	case to.NotUp:
		return HinderedNotUp
	case !to.Online && !to.IsStarting:
		return HinderedOffline
	case to.Activity == agent.Blocked, to.Activity == agent.Limited:
		return Hindrance(to.Activity)
	case job.Overdue:
		return HinderedOverdue
	case job.Stalled != "":
		return HinderedStalled
	case to.Held != "" && !job.Read:
		return HinderedHeld
	case to.hasStopped && job.Read:
		return Hindrance(agent.Idle)
	case !job.Read && to.Activity != agent.Working && !to.IsStarting && min(now.Sub(job.Time), now.Sub(to.ActivitySince)) >= time.Minute:
		return HinderedUnwoken
	}
	return ""
}
