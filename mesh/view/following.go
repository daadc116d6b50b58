package view

import (
	"cmp"
	"slices"

	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// Following is [Folder.History] the other way: it returns the messages from an id on, oldest first, and finds their place
// by bisection. Its NextBefore is the id from which to go on. It ignores the query's Before and OldestFirst.
func (f Folder) Following(id string, query Query) (Page, error) {
	p := &pager{lookup: f.newLookup(), query: query, shown: map[string]bool{}}
	defer p.Close()
	names, err := p.logsToRead()
	if err != nil {
		return Page{}, err
	}
	p.filter, err = p.newFilter(query)
	if err != nil {
		return Page{}, err
	}
	wanted := cmp.Or(query.Limit, DefaultHistory) + 1
	var next []place
	for _, name := range names {
		next = append(next, p.placesFrom(name, id, wanted)...)
		slices.SortStableFunc(next, func(a, b place) int { return cmp.Compare(a.id, b.id) })
		next = slices.CompactFunc(next, func(a, b place) bool { return a.id == b.id })
		next = next[:min(len(next), wanted)]
	}
	for _, at := range next {
		r, found := mailbox.FirstOf(mailbox.Parsed(p.Log(at.name).At(at.start), mailbox.ParseRecord))
		if found && !p.add(at.name, r) {
			p.page.NextBefore = at.id
			break
		}
	}
	return p.page, nil
}

// A place is where one copy of a message lies. It stands in for the text, which may be long.
type place struct {
	id, name string
	start    int64
}

// placesFrom returns a log's first wanted messages from an id on.
func (p *pager) placesFrom(name, id string, count int) (places []place) {
	log := p.Log(name)
	from, _ := log.Around(id)
	seen := map[string]bool{} // mail to oneself has two copies
	for r := range mailbox.Parsed(log.Forward(from, log.Size(), p.filter.sieve), mailbox.ParseRecord) {
		if r.ID >= id && ident.IsULID(r.ID) && !seen[r.ID] && p.filter.matches(r) {
			seen[r.ID] = true
			places = append(places, place{id: r.ID, name: name, start: r.Start})
		}
		if len(places) == count {
			break
		}
	}
	return places
}
