package tools

import (
	"runtime"
	"runtime/debug"
	"time"
)

// freeMemoryAfter is how long after the last call a burst's memory goes back to
// the system. Go by itself would take minutes.
const freeMemoryAfter = 10 * time.Second

func (s *Server) noteWork() { s.idle.Reset(freeMemoryAfter) }

func freeMemory() {
	runtime.GC() // pooled buffers outlive one collection
	debug.FreeOSMemory()
}
