package logs

import (
	"os"
	"sync"
)

// A Process identifies a process well enough to ask later whether it still runs.
type Process struct {
	PID int `json:"pid"`
	// Scope says where PID has meaning. In another container, machine or boot it proves nothing.
	Scope string `json:"scope,omitempty"`
	// Started tells the process from a later one with the same PID.
	Started string `json:"started,omitempty"`
}

// Liveness is what can be proved about a process.
type Liveness int

// A suspended process is Alive.
const (
	Unknown Liveness = iota
	Alive
	Dead
)

// ProcessOf returns the process that has this pid now.
func ProcessOf(pid int) Process {
	started, _ := inspect(pid)
	return Process{PID: pid, Scope: pidScope(), Started: started}
}

var self = sync.OnceValue(func() Process { return ProcessOf(os.Getpid()) })

// Self returns this process.
func Self() Process { return self() }

// Liveness reports whether p still runs, as far as this process can tell.
func (p Process) Liveness() Liveness {
	if p.Scope == "" || p.Scope != Self().Scope || p.PID <= 0 {
		return Unknown
	}
	started, liveness := inspect(p.PID)
	if liveness == Alive && started != p.Started {
		return Dead
	}
	return liveness
}
