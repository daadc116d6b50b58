package mailbox

import (
	"maps"
	"slices"

	"earshot/logs"
	"earshot/mesh/internal/fault"
	"earshot/mesh/internal/ident"
)

// maxOpen is how many files a LogSet keeps open, however many logs there are.
const maxOpen = 32

// A LogSet answers one question that spans logs. A log that cannot be read
// counts as empty, and [LogSet.Errors] says why. It is not safe for concurrent use.
type LogSet struct {
	store *Store
	open  map[string]*Log
	// opened lists the open logs, oldest first.
	opened  []string
	finders map[string]*Finder
	indexes map[string]*index
	errs    map[string]error
}

// LogSet returns an empty set, which opens logs as they are asked for. Close it when done.
func (s *Store) LogSet() *LogSet {
	return &LogSet{
		store:   s,
		open:    map[string]*Log{},
		finders: map[string]*Finder{},
		indexes: map[string]*index{},
		errs:    map[string]error{},
	}
}

// Log returns the named log. It is valid until the set is next asked about another.
func (set *LogSet) Log(name string) *Log {
	if log := set.open[name]; log != nil {
		return log
	}
	if len(set.opened) == maxOpen {
		set.closeOldest()
	}
	log, err := set.store.Open(name)
	if err != nil {
		set.errs[name] = err
		log = &Log{Reader: new(logs.Reader), store: set.store}
	}
	set.open[name] = log
	set.opened = append(set.opened, name)
	return log
}

func (set *LogSet) closeOldest() {
	name := set.opened[0]
	log := set.open[name]
	log.Close()
	if err := log.Err(); err != nil {
		set.errs[name] = err
	}
	delete(set.open, name)
	set.opened = set.opened[1:]
}

// Close releases the files. The set can be used again afterwards.
func (set *LogSet) Close() {
	for len(set.opened) > 0 {
		set.closeOldest()
	}
}

// Errors closes the files, and returns one error for each log that could not be read.
func (set *LogSet) Errors() (errs []error) {
	set.Close()
	for _, name := range slices.Sorted(maps.Keys(set.errs)) {
		errs = append(errs, set.errs[name])
	}
	return errs
}

// CanRead is false if reading the named log has failed.
func (set *LogSet) CanRead(name string) bool { return set.errs[name] == nil }

// Find returns the copy of a message that the named log holds.
func (set *LogSet) Find(name, id, kind string) (Record, bool) {
	return set.finder(name).Find(set.Log(name), id, kind)
}

// Closing returns the message that answered or withdrew a request which the named log has received, and the log that has it.
func (set *LogSet) Closing(name string, request Request) (in string, closing Record, found bool) {
	closing, found = set.finder(name).findClosing(set.Log(name), request, request.closesOwed)
	if found {
		return name, closing, true
	}
	// Only the asker's log has an answer whose sent copy was lost, or a withdrawal by the person at the recipient's machine.
	asker := request.Peer
	sent, found := FindNear(set.Log(asker), request.ID, KindSent)
	if !found {
		return "", Record{}, false
	}
	asked := sent.AsRequest(name)
	asked.Start = max(0, sent.Start-sent.Late)
	closing, found = set.finder(asker).findClosing(set.Log(asker), asked, asked.closesAsked)
	return asker, closing, found
}

func (set *LogSet) finder(name string) *Finder {
	if set.finders[name] == nil {
		set.finders[name] = new(Finder)
	}
	return set.finders[name]
}

// IsUnread reports whether the named agent has the message and has not read it.
func (set *LogSet) IsUnread(name, id string) bool {
	return set.indexWith(name, id).isUnread(id, func(id string) (Record, bool) { return set.Find(name, id, KindReceived) })
}

// Owed returns the request with the given id, if the named agent's log has it as open.
func (set *LogSet) Owed(name, id string) (Request, bool) {
	for _, request := range set.indexWith(name, id).Owed {
		if request.ID == id {
			return request, !request.HasLapsed(set.store.now())
		}
	}
	return Request{}, false
}

// indexWith returns an index of the named log that is new enough to know of a message.
func (set *LogSet) indexWith(name, id string) *index {
	if ix := set.indexes[name]; ix != nil && id <= ix.highestID() {
		return ix
	}
	inbox, err := set.store.Inbox(name)
	if err != nil {
		set.errs[name] = err
		return new(index)
	}
	inbox.Close()
	set.indexes[name] = &inbox.index
	return &inbox.index
}

// highestID is about the highest id that the index knows of.
func (ix *index) highestID() string {
	highest := ix.Frontier.Through.ID
	for _, list := range [][]Envelope{ix.Unread, ix.ReadEarly} {
		if len(list) > 0 {
			highest = max(highest, list[len(list)-1].ID)
		}
	}
	return highest
}

// Locate finds a message anywhere in the mesh, and returns the log's name with
// it. It tries the quick way in every log before it reads any of them whole.
func (set *LogSet) Locate(written string, likely ...string) (string, Record, error) {
	id, err := ident.ParseID(written)
	if err != nil {
		return "", Record{}, err
	}
	if name, r, found := set.findNear(likely, id); found {
		return name, r, nil
	}
	names, err := set.store.Names()
	if err != nil {
		return "", Record{}, err
	}
	if name, r, found := set.findNear(names, id); found {
		return name, r, nil
	}
	for _, name := range slices.Concat(likely, names) {
		if r, found := FindAnywhere(set.Log(name), id, AnyKind); found {
			return name, r, nil
		}
	}
	if errs := set.Errors(); len(errs) > 0 {
		return "", Record{}, fault.Refuse("there is no message %s in the logs that can be read: %v", id, errs[0])
	}
	return "", Record{}, fault.Refuse("there is no message %s: copy the id from messages or history", id)
}

func (set *LogSet) findNear(names []string, id string) (string, Record, bool) {
	for _, name := range names {
		if r, found := FindNear(set.Log(name), id, AnyKind); found {
			return name, r, true
		}
	}
	return "", Record{}, false
}
