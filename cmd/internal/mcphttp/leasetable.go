package mcphttp

import (
	"maps"
	"slices"
	"sync"
)

// maxLeases is how many clients are remembered. A further one displaces the longest idle.
const maxLeases = 500

// A leaseTable holds sessions by their ids, and stateless clients by their statelessKey.
type leaseTable struct {
	mu    sync.Mutex
	byKey map[string]*lease
}

// statelessKey begins with a character that no session's id has.
func statelessKey(name string) string { return "?" + name }

func (t *leaseTable) find(key string) *lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byKey[key]
}

func (t *leaseTable) all() []*lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byKey))
}

// add returns the lease that has the key: l, unless there already was one.
func (t *leaseTable) add(key string, l *lease) *lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.byKey[key]; known != nil {
		return known
	}
	if len(t.byKey) >= maxLeases {
		t.evictLongestIdle()
	}
	t.byKey[key] = l
	return l
}

func (t *leaseTable) evictLongestIdle() {
	oldestKey := ""
	oldest := int64(notIdle)
	for key, l := range t.byKey {
		if since := l.idleSince.Load(); since < oldest {
			oldestKey = key
			oldest = since
		}
	}
	if oldestKey != "" {
		go t.byKey[oldestKey].end()
		delete(t.byKey, oldestKey)
	}
}

func (t *leaseTable) remove(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byKey, key)
}
