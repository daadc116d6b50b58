//go:build unix

package soak

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A key names a message by its sender and its number among that sender's.
type key struct {
	from   string
	number int
}

// A send is an attempt. Without an id it reported no success, and may or may not arrive.
type send struct {
	to []string
	id string
}

// A delivery is one message in a result.
type delivery struct {
	key
	id    string
	whole bool
}

// A fetch is a result that carried mail, as its client saw it.
type fetch struct {
	name         string
	began, ended time.Duration
	mail         []delivery
	// settled means that its process was seen to get past the mark, so no crash explains a repeat.
	settled bool
}

// A tenure spans the time for which one process is known to have had a name.
type tenure struct {
	name        string
	from, until time.Duration
}

// A history is all that the clients saw. It knows nothing of the logs.
type history struct {
	sends   map[key]*send
	fetches []*fetch
	tenures []*tenure
	errors  []string // of calls that nothing interfered with
}

// The ways to break a promise.
const (
	lost       = "lost"
	mangled    = "mangled"
	disordered = "out of order"
	repeated   = "repeated"
	astray     = "astray"
	shared     = "name shared"
	failed     = "call failed"

	silent         = "request ended in silence"
	misjudged      = "request wrongly open or closed"
	needlessNotice = "notice repeated or after the answer"
)

// A verdict lists the breaches of each kind.
type verdict struct {
	breaches map[string][]string
	// explained counts the repeats that followed a crash.
	explained int
}

func (v *verdict) add(kind, format string, args ...any) {
	v.breaches[kind] = append(v.breaches[kind], fmt.Sprintf(format, args...))
}

func (v *verdict) String() string {
	var out strings.Builder
	for kind, cases := range v.breaches {
		fmt.Fprintf(&out, "%s: %d, such as %s\n", kind, len(cases), cases[0])
	}
	return out.String()
}

// A receipt is a message in one recipient's hands.
type receipt struct {
	key
	name string
}

// check holds a history against promises 1 to 4 of docs/guarantees.md.
func check(h history) *verdict {
	v := &verdict{breaches: map[string][]string{}}
	for _, text := range h.errors {
		v.add(failed, "%s", text)
	}
	carriers, ids := map[receipt][]*fetch{}, map[key]string{}
	for _, f := range h.fetches {
		newest := map[string]int{}
		for _, d := range f.mail {
			s := h.sends[d.key]
			if ids[d.key] == "" {
				ids[d.key] = d.id
			}
			switch {
			case s == nil || !slices.Contains(s.to, f.name):
				v.add(astray, "%v, which %s got", d.key, f.name)
			case !d.whole || d.id != ids[d.key] || s.id != "" && d.id != s.id:
				v.add(mangled, "%v, which %s got as %s", d.key, f.name, d.id)
			case d.number < newest[d.from]:
				v.add(disordered, "%v, within a result for %s", d.key, f.name)
			}
			newest[d.from] = d.number
			carriers[receipt{d.key, f.name}] = append(carriers[receipt{d.key, f.name}], f)
		}
	}
	for k, s := range h.sends {
		for _, name := range s.to {
			if s.id != "" && carriers[receipt{k, name}] == nil {
				v.add(lost, "%v (%s) to %s", k, s.id, name)
			}
		}
	}
	v.checkRepeats(carriers)
	v.checkOrder(carriers)
	for i, a := range h.tenures {
		for _, b := range h.tenures[:i] {
			if a.name == b.name && a.from < b.until && b.from < a.until {
				v.add(shared, "%v and %v", *a, *b)
			}
		}
	}
	return v
}

// checkRepeats lets nothing follow a settled fetch, and allows only one of those.
func (v *verdict) checkRepeats(carriers map[receipt][]*fetch) {
	for r, fetches := range carriers {
		i := slices.IndexFunc(fetches, func(f *fetch) bool { return f.settled })
		if i >= 0 && slices.ContainsFunc(slices.Concat(fetches[:i], fetches[i+1:]), func(f *fetch) bool { return f.settled || f.began > fetches[i].ended }) {
			v.add(repeated, "%v, %d times", r, len(fetches))
		} else {
			v.explained += len(fetches) - 1
		}
	}
}

// checkOrder looks for a message that had arrived before any fetch of an earlier one had begun.
func (v *verdict) checkOrder(carriers map[receipt][]*fetch) {
	streams := map[[2]string][]receipt{}
	for r := range carriers {
		streams[[2]string{r.from, r.name}] = append(streams[[2]string{r.from, r.name}], r)
	}
	for _, stream := range streams {
		slices.SortFunc(stream, func(a, b receipt) int { return a.number - b.number })
		var earlierBegan time.Duration
		for _, r := range stream {
			began, ended := carriers[r][0].began, carriers[r][0].ended
			for _, f := range carriers[r] {
				began, ended = min(began, f.began), min(ended, f.ended)
			}
			if ended < earlierBegan {
				v.add(disordered, "%v", r)
			}
			earlierBegan = max(earlierBegan, began)
		}
	}
}

func TestTheCheckerKnowsEachBreach(t *testing.T) {
	one, two := delivery{key{"ann", 1}, "A", true}, delivery{key{"ann", 2}, "B", true}
	bobGets := func(at time.Duration, settled bool, mail ...delivery) *fetch {
		return &fetch{"bob", at, at + 1, mail, settled}
	}
	for _, c := range []struct {
		breach string
		history
	}{
		{"", history{fetches: []*fetch{bobGets(0, false, one), bobGets(2, true, one, two)}}},
		{lost, history{fetches: []*fetch{bobGets(0, true, one)}}},
		{repeated, history{fetches: []*fetch{bobGets(0, true, one, two), bobGets(2, false, two)}}},
		{repeated, history{fetches: []*fetch{bobGets(0, true, one, two), bobGets(0, true, two)}}},
		{disordered, history{fetches: []*fetch{bobGets(0, true, two, one)}}},
		{disordered, history{fetches: []*fetch{bobGets(0, true, two), bobGets(2, true, one)}}},
		{mangled, history{fetches: []*fetch{bobGets(0, true, one, delivery{two.key, "B", false})}}},
		{mangled, history{fetches: []*fetch{bobGets(0, true, one, delivery{two.key, "C", true})}}},
		{astray, history{fetches: []*fetch{bobGets(0, true, one, two), {name: "cy", mail: []delivery{one}}}}},
		{shared, history{fetches: []*fetch{bobGets(0, true, one, two)}, tenures: []*tenure{{"bob", 0, 5}, {"bob", 4, 6}}}},
	} {
		c.sends = map[key]*send{one.key: {[]string{"bob"}, "A"}, two.key: {[]string{"bob"}, "B"}, {"ann", 3}: {to: []string{"bob"}}}
		check(c.history).mustBe(t, c.breach)
	}
}

// mustBe checks that the verdict has one kind of breach or, for "", none.
func (v *verdict) mustBe(t *testing.T, breach string) {
	t.Helper()
	if breach == "" && len(v.breaches) > 0 || breach != "" && (len(v.breaches) != 1 || v.breaches[breach] == nil) {
		t.Errorf("wanted %q, and the verdict is:\n%v", breach, v)
	}
}
