package web

import (
	"context"
	"slices"
	"time"

	"earshot/mesh/view"
)

// maxJobs is how many open jobs the page gets, and how many closed ones.
const maxJobs = 300

type jobsRequest struct {
	// Since is the time from which closed jobs are wanted.
	Since time.Time `json:"since"`
}

type jobList struct {
	// Open has the oldest first, and Closed the last to close.
	Open   []view.OpenJob `json:"open"`
	Closed []view.Job     `json:"closed"`
	// Unlisted counts those that are left out.
	Unlisted int `json:"unlisted"`
	// Now is the server's time, since a phone's may differ.
	Now time.Time `json:"now"`
}

func (a *api) jobs(_ context.Context, in jobsRequest) (jobList, error) {
	list := jobList{Closed: []view.Job{}, Now: time.Now()}
	jobs, err := a.mesh.View().RequestsSince("", in.Since)
	var open []view.Job
	for _, job := range jobs {
		if job.State == view.RequestOpen {
			open = append(open, job)
		} else {
			list.Closed = append(list.Closed, job)
		}
	}
	slices.SortStableFunc(list.Closed, func(a, b view.Job) int { return b.Closed.Compare(a.Closed) })
	list.Open = a.mesh.View().WithHindrances(open)[:min(len(open), maxJobs)]
	list.Closed = list.Closed[:min(len(list.Closed), maxJobs)]
	list.Unlisted = len(jobs) - len(list.Open) - len(list.Closed)
	return list, err
}

// dismiss takes a stall, or the name of an agent that has not come up, off the person's list.
func (a *api) dismiss(_ context.Context, in lookupRequest) (lookupRequest, error) {
	return in, a.mesh.Dismiss(in.ID)
}

// withdraw ends anybody's request, and returns who still owed it.
func (a *api) withdraw(_ context.Context, in lookupRequest) ([]string, error) {
	return a.mesh.Withdraw(in.ID)
}
