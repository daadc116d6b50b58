package tools

import (
	"earshot/cmd/internal/report"
	"earshot/mesh/view"
)

const (
	// usualTrailer is the room that a page's cursor and skipped logs get at first.
	usualTrailer = 200
	// skippedRoom is the most that the skipped logs get.
	skippedRoom = 2000
	// namesRoom is the room for one entry's list of those who have not read it, and for that of those who owe it an answer.
	namesRoom = 2000
)

// A woken turn needs history for the rest of a long message, so it is always loaded.
var historyTool = tool{
	name:        "history",
	description: "Past messages, newest first; with id and offset, the rest of a truncated one.",
	traits:      readOnly | alwaysLoaded,
	handler:     handle(history),
}

type historyInput struct {
	Agent  string `json:"agent,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Before string `json:"before,omitempty" help:"A next_before"`
	Thread string `json:"thread,omitempty" help:"A message id"`
	Search string `json:"search,omitempty"`
	ID     string `json:"id,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func history(c *call, in historyInput) (report.History, error) {
	if in.ID != "" {
		return c.lookup(in.ID, in.Offset, standardFormat)
	}
	query := view.Query{Agent: in.Agent, Limit: in.Limit, Before: in.Before, Thread: in.Thread, Search: in.Search}
	return c.page(query, standardFormat)
}

// An entryFormat returns an entry as a set writes it.
type entryFormat func(*report.Entry) any

func standardFormat(entry *report.Entry) any { return entry }

// lookup returns as much of one message as fits.
func (c *call) lookup(id string, offset int, format entryFormat) (report.History, error) {
	one, err := report.Lookup(c.Mesh, id, offset, c.project)
	if err != nil {
		return report.History{}, err
	}
	c.fitEntry(&one.History[0], format, offset, listRoom)
	return one, nil
}

// page returns as much of a page as fits.
func (c *call) page(query view.Query, format entryFormat) (report.History, error) {
	result, err := c.pageWithin(query, format, listRoom-usualTrailer)
	// A cursor grows with the number of long logs. Like the skipped logs, it is known only afterwards.
	trailer := len(result.NextBefore) + len(encode(result.SkippedLogs))
	if trailer > usualTrailer {
		return c.pageWithin(query, format, listRoom-usualTrailer-trailer)
	}
	return result, err
}

func (c *call) pageWithin(query view.Query, format entryFormat, room int) (report.History, error) {
	budget := budget{room: room, mostRoom: true}
	query.Fits = func(entry view.Entry) bool {
		reported := withFewNames(entry)
		return budget.admit(entry.Text, format(&reported))
	}
	page, err := c.Mesh.View().History(query)
	result := report.HistoryOf(page, c.project)
	result.Skipped, result.SkippedOmitted = fitting(result.Skipped, skippedRoom)
	for i := range result.History {
		c.fitEntry(&result.History[i], format, 0, room)
	}
	return result, err
}

func withFewNames(entry view.Entry) report.Entry {
	reported := report.Entry{Entry: entry}
	reported.UnreadBy, reported.UnreadOmitted = fitting(entry.UnreadBy, namesRoom)
	reported.OwedBy, reported.OwedByOmitted = fitting(entry.OwedBy, namesRoom)
	return reported
}

// fitEntry shortens an entry whose text begins at offset in the whole.
func (c *call) fitEntry(entry *report.Entry, format entryFormat, offset, room int) {
	*entry = withFewNames(entry.Entry)
	c.Set.cutToFit(excerpt{item: func() any { return format(entry) }, text: &entry.Text, cut: &entry.Cut, id: entry.ID, offset: offset}, room)
}
