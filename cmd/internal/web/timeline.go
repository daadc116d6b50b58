package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

const (
	pageSize = 50
	// previewBytes is how many bytes of a text the page gets until it asks for all.
	previewBytes = 8 << 10
)

// An item is a message or a ping on the timeline.
type item struct {
	view.Entry
	Recipients []string `json:"recipients,omitempty"`
	ToProjects []string `json:"to_projects,omitempty"`
	// Bytes is the length of a text that was cut.
	Bytes int    `json:"bytes,omitempty"`
	Ping  bool   `json:"ping,omitempty"`
	Tag   string `json:"tag,omitempty"`
	// Colour is the sender's in the panes.
	Colour int `json:"colour"`
}

func messageItem(entry view.Entry) item {
	return item{Entry: entry, Recipients: entry.Recipients, ToProjects: entry.ToProjects, Colour: render.ColourOf(entry.From)}
}

// cut returns the item with no more than the start of its text.
func (it item) cut(bytes int) item {
	if len(it.Text) > bytes {
		it.Bytes = len(it.Text)
		it.Text = strings.ToValidUTF8(it.Text[:bytes], "")
	}
	return it
}

func pingItem(ping mesh.Ping) item {
	it := messageItem(view.Entry{Message: mesh.Message{ID: ping.ID, Time: ping.Time, From: ping.From, Text: ping.Summary}})
	it.Ping = true
	it.Tag = ping.Tag
	it.Project = ping.Project
	return it
}

// A selection is what the person has chosen to see, and how far the page has read.
type selection struct {
	Agent   string `json:"agent"`
	Project string `json:"project"`
	Search  string `json:"search"`
	// Thread is the id of an exchange's first message.
	Thread string `json:"thread"`
	Cursor string `json:"cursor"`
}

// show keeps the items that the view shows, with long texts cut.
func (v selection) show(items []item) []item {
	shown := []item{}
	for _, it := range items {
		if v.shows(it) {
			shown = append(shown, it.cut(previewBytes))
		}
	}
	return shown
}

func (v selection) shows(it item) bool {
	isTo := slices.Contains(it.Recipients, v.Agent) || it.Ask != "" && it.To == v.Agent // an ask has no recipients
	matchesAgent := v.Agent == "" || it.From == v.Agent || isTo
	matchesThread := v.Thread == "" || cmp.Or(it.Thread, it.ID) == v.Thread
	matchesProject := v.Project == "" || it.belongsTo(v.Project)
	matchesSearch := v.Search == "" || strings.Contains(strings.ToLower(it.Tag+" "+it.Text), strings.ToLower(v.Search))
	return matchesAgent && matchesThread && matchesProject && matchesSearch
}

// belongsTo goes by what was recorded, never by where an agent is now. Sent in no project, a ping
// belongs to all, and a message, such as the person's, to those that its recipients were in.
func (it item) belongsTo(project string) bool {
	if it.Project != "" {
		return it.Project == project
	}
	return it.Ping || slices.Contains(it.ToProjects, project)
}

// An olderPage is one step back, newest first. Its work is bounded, so it may be empty and still go on.
type olderPage struct {
	Items []item `json:"items"`
	// Cursor leads further back, and Oldest is the id that the step reached. Both are empty at the start of time.
	Cursor string `json:"cursor"`
	Oldest string `json:"oldest"`
}

func (a *api) messages(_ context.Context, v selection) (olderPage, error) {
	page, err := a.mesh.View().History(view.Query{Agent: v.Agent, Search: v.Search, Thread: v.Thread, Before: v.Cursor, Limit: pageSize, WithAsks: true})
	if err != nil {
		return olderPage{}, err
	}
	// One unreadable log must not hide the others, nor look like an empty history.
	if len(page.Entries) == 0 && len(page.Skipped) > 0 {
		return olderPage{}, errors.New(page.Skipped[0])
	}
	var items []item
	for _, entry := range page.Entries {
		items = append(items, messageItem(entry))
	}
	// The history has applied these. It knows a recipient that a message's own record may not, and a thread by any of its ids.
	v.Agent = ""
	v.Thread = ""
	older := olderPage{Items: v.show(items), Cursor: page.NextBefore}
	if older.Cursor != "" {
		older.Oldest = items[len(items)-1].ID
	}
	return older, nil
}

func (a *api) pings(_ context.Context, v selection) (olderPage, error) {
	pings, err := a.mesh.View().Pings(view.PingQuery{Before: v.Cursor, Limit: pageSize})
	if err != nil {
		return olderPage{}, err
	}
	var items []item
	for _, ping := range pings {
		items = append(items, pingItem(ping))
	}
	older := olderPage{Items: v.show(items)}
	if len(pings) == pageSize {
		older.Oldest = pings[pageSize-1].ID
		older.Cursor = older.Oldest
	}
	return older, nil
}

type lookupRequest struct {
	ID string `json:"id"`
}

// message returns one message whole.
func (a *api) message(_ context.Context, in lookupRequest) (item, error) {
	entry, err := a.mesh.View().Lookup(in.ID, 0)
	return messageItem(entry), err
}

// unread takes, for each message's id, who had not read it, and returns who still has not.
func (a *api) unread(_ context.Context, unreadBy map[string][]string) (map[string][]string, error) {
	stillUnreadBy := map[string][]string{}
	for id, written := range unreadBy {
		names, err := parseNames(written)
		if err != nil {
			return nil, err
		}
		stillUnreadBy[id] = a.mesh.View().UnreadBy(view.Entry{Message: mesh.Message{ID: id}, UnreadBy: names})
	}
	return stillUnreadBy, nil
}

// A standing is how a request stands, under the names that an item has for that.
type standing struct {
	Request view.RequestState `json:"request"`
	OwedBy  []string          `json:"owed_by"`
}

// requests takes, for each request's id, its recipients, and returns how it stands now.
func (a *api) requests(_ context.Context, recipients map[string][]string) (map[string]standing, error) {
	var entries []*view.Entry
	for id, written := range recipients {
		names, err := parseNames(written)
		if err != nil {
			return nil, err
		}
		entries = append(entries, &view.Entry{Message: mesh.Message{ID: id, ExpectReply: true}, Recipients: names})
	}
	a.mesh.View().UpdateRequests(entries...)
	standings := map[string]standing{}
	for _, entry := range entries {
		standings[entry.ID] = standing{Request: entry.Request, OwedBy: entry.OwedBy}
	}
	return standings, nil
}

func parseNames(written []string) ([]string, error) {
	names := []string{}
	for _, text := range written {
		name, err := mesh.ParseName(text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
