package board

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// A terminal does not say whether a key is held, nor always that it was pasted or is part of a word. Only its timing does.
const (
	// A key stands alone if no text comes within these times of it.
	quietBefore = 250 * time.Millisecond
	quietAfter  = 200 * time.Millisecond
	// A key that comes again within heldWithin may never have been let go.
	heldWithin = time.Second
)

// keystrokes remembers the timing of the last keys.
type keystrokes struct {
	count int
	last  string
	// lastAt is when that came, and heldSince when it first did without a break.
	lastAt, heldSince time.Time
	textAt            time.Time
	// followsText says that it came on the heels of other text.
	followsText bool
	// awaited is the count of a key that acts unless another follows it.
	awaited int
}

func (k *keystrokes) note(key string, isText bool, now time.Time) {
	if key != k.last || now.Sub(k.lastAt) >= heldWithin {
		k.heldSince = now
	}
	k.followsText = now.Sub(k.textAt) < quietBefore
	if isText {
		k.textAt = now
	}
	k.count++
	k.last = key
	k.lastAt = now
}

// isRepeat reports whether the last key may never have been let go.
func (k *keystrokes) isRepeat() bool { return k.heldSince.Before(k.lastAt) }

// spoilsLoneKey reports whether the last key has come on the heels of one that had to stand alone.
func (k *keystrokes) spoilsLoneKey() bool { return k.awaited != 0 && k.awaited == k.count-1 }

// A loneKey is the message that the quiet time after a key is over.
type loneKey struct {
	count int
	act   func() tea.Cmd
}

const notAlone = "Nothing was done: that key counts only by itself, not held, pasted or in a word."

// ifAlone has the key that was just pressed act in a moment, unless it turns out to be part of some text.
func (m *model) ifAlone(act func() tea.Cmd) tea.Cmd {
	if m.keys.followsText {
		m.outcome = failure(notAlone)
		return nil
	}
	key := loneKey{count: m.keys.count, act: act}
	m.keys.awaited = key.count
	return tea.Tick(quietAfter, func(time.Time) tea.Msg { return key })
}

func (m *model) actOnLoneKey(key loneKey) tea.Cmd {
	if m.keys.awaited == key.count {
		m.keys.awaited = 0
	}
	if m.keys.count != key.count {
		m.outcome = failure(notAlone)
		return nil
	}
	return key.act()
}
