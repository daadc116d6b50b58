package link

import (
	"errors"
	"strconv"
	"strings"
)

// Bounds on the frames of which only some parts have come.
const (
	maxUnfinished      = 1024
	maxUnfinishedBytes = 32 * maxFrame
)

// An assembly is the start of a frame.
type assembly struct {
	id    string
	parts int
	data  []byte
}

// assemblies puts parts together again. A subject has one frame under way at a time.
type assemblies struct {
	bySubject map[string]*assembly
	bytes     int
}

func newAssemblies() *assemblies {
	return &assemblies{bySubject: map[string]*assembly{}}
}

// add returns a frame once it is whole, and until then nil. It passes over a part
// that is not the next, since a sender starts again from any part that may be lost.
func (all *assemblies) add(m message) ([]byte, error) {
	if m.part == "" {
		return m.data, nil
	}
	fields := strings.Fields(m.part)
	if len(fields) != 3 {
		return nil, errors.New("its " + partHeader + " header is not valid")
	}
	id, number, count := fields[0], fields[1], fields[2]

	a := all.bySubject[m.subject]
	if a == nil || a.id != id {
		if number != "1" {
			return nil, nil
		}
		all.drop(m.subject)
		a = &assembly{id: id}
		all.bySubject[m.subject] = a
	}
	if number != strconv.Itoa(a.parts+1) {
		return nil, nil
	}
	a.parts++
	a.data = append(a.data, m.data...)
	all.bytes += len(m.data)

	if len(a.data) > maxFrame {
		all.drop(m.subject)
		return nil, errors.New("it is larger than any message can be")
	}
	if number == count {
		all.drop(m.subject)
		return a.data, nil
	}
	all.keepWithinBounds(m.subject)
	return nil, nil
}

func (all *assemblies) drop(subject string) {
	if a := all.bySubject[subject]; a != nil {
		all.bytes -= len(a.data)
		delete(all.bySubject, subject)
	}
}

// keepWithinBounds drops other subjects' frames, which are then sent again like any lost one.
func (all *assemblies) keepWithinBounds(keep string) {
	for subject := range all.bySubject {
		if len(all.bySubject) <= maxUnfinished && all.bytes <= maxUnfinishedBytes {
			return
		}
		if subject != keep {
			all.drop(subject)
		}
	}
}
