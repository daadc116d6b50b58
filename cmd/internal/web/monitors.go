package web

import (
	"slices"
	"sync"
	"time"

	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	maxParked  = 16
	parkedTime = 5 * time.Second
)

// A monitorPool keeps a page's monitor from one feed request to the next, since starting one reads every log.
// It is only a cache: the page's cursor can always start another.
type monitorPool struct {
	mesh *mesh.Mesh

	mu     sync.Mutex
	parked []*parkedMonitor
}

type parkedMonitor struct {
	*view.Monitor
	cursor string
}

// take returns a monitor that stands at the cursor, for the caller alone.
func (p *monitorPool) take(cursor string) (*view.Monitor, error) {
	if parked := p.remove(func(parked *parkedMonitor) bool { return parked.cursor == cursor }); parked != nil {
		return parked.Monitor, nil
	}
	return p.mesh.View().Monitor(cursor)
}

// park keeps a monitor that stands at the cursor, and closes it unless it is soon taken.
func (p *monitorPool) park(monitor *view.Monitor, cursor string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.parked) == maxParked {
		p.parked[0].Close()
		p.parked = slices.Delete(p.parked, 0, 1)
	}
	own := &parkedMonitor{Monitor: monitor, cursor: cursor}
	p.parked = append(p.parked, own)
	time.AfterFunc(parkedTime, func() {
		if p.remove(func(parked *parkedMonitor) bool { return parked == own }) != nil {
			own.Close()
		}
	})
}

func (p *monitorPool) remove(wanted func(*parkedMonitor) bool) *parkedMonitor {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.parked, wanted)
	if at < 0 {
		return nil
	}
	parked := p.parked[at]
	p.parked = slices.Delete(p.parked, at, at+1)
	return parked
}
