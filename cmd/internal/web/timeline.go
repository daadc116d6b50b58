package web

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// previewBytes is how many bytes of a text the page gets until it asks for all.
const previewBytes = 8 << 10

// An item is a message or a ping on the timeline.
type item struct {
	view.Entry
	Recipients []string `json:"recipients,omitempty"`
	ToProjects []string `json:"to_projects,omitempty"`
	// Bytes is the length of a text that was cut.
	Bytes int    `json:"bytes,omitempty"`
	Ping  bool   `json:"ping,omitempty"`
	Tag   string `json:"tag,omitempty"`
	// Passages are the places that a search has found in a text, which the page may fold.
	Passages []string `json:"passages,omitempty"`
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
	// Words are what is searched for.
	Words []string `json:"words"`
	// Thread is the id of an exchange's first message.
	Thread string `json:"thread"`
	Cursor string `json:"cursor"`
	// Jump says that the timeline has opened in the past.
	Jump bool `json:"jump"`
}

// show keeps the items that the view shows, with long texts cut.
func (v selection) show(items []item) []item {
	shown := []item{}
	for _, it := range items {
		if v.shows(it) {
			it.Passages = passages(it.Text, v.Words)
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
	return matchesAgent && matchesThread && matchesProject && view.HasWords(it.Tag+" "+it.Text, v.Words)
}

// belongsTo goes by what was recorded, never by where an agent is now. A message belongs to the project
// in which it was sent, and to those that its recipients were in. A ping that names none belongs to all.
func (it item) belongsTo(project string) bool {
	return it.Project == project || slices.Contains(it.ToProjects, project) || it.Ping && it.Project == ""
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
