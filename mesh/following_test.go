package mesh

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"earshot/mesh/view"
)

func TestHistoryGoesBothWaysFromAnyMessage(t *testing.T) {
	w := newWorld(t)
	senders := []*process{w.startCommand("ann"), w.startCommand("bob")}
	var ids []string
	for i := range 30 {
		// The texts are long, so that the logs have to be bisected.
		draft := Draft{To: []string{"ann", "bob", "bob,cy"}[i%3], Text: fmt.Sprint(i, strings.Repeat(" word", 100+i%4/3*8000))}
		receipt, err := senders[i%2].session.Send(draft)
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, receipt.ID)
		w.instant()
	}
	idsOf := func(page view.Page) (found []string) {
		for _, entry := range page.Entries {
			found = append(found, entry.ID)
		}
		return found
	}
	for _, at := range []int{0, 14, 15, 16, 29} {
		var all []string
		for before := ids[at]; before != ""; {
			page, _ := w.folder.View().History(view.Query{Before: before, Jump: true, Limit: 7})
			all, before = append(all, idsOf(page)...), page.NextBefore
		}
		slices.Reverse(all)
		for from := ids[at]; from != ""; {
			page, _ := w.folder.View().Following(from, view.Query{Limit: 7})
			all, from = append(all, idsOf(page)...), page.NextBefore
		}
		if !slices.Equal(all, ids) {
			t.Errorf("from message %d: got %v, want %v", at, all, ids)
		}
	}
}
