package clis

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"earshot/cmd/internal/configfile"
)

// Continue has no step for approval: it knows a tool by its bare name, so
// allowing earshot's send would allow that of every other server.
func init() {
	support(&cli{
		name:     "continue",
		title:    "Continue",
		programs: []string{"cn"},
		server:   func() serverStep { return continueServer{} },
		note:     approveByHand + cannotWake,
		client:   "continue-cli-client",
		behavior: continueBehavior,
	})
}

// continueBehavior allows for a timeout of one minute, and for Esc, which does not reach the server.
func continueBehavior() Behavior { return Behavior{NeverCancels: true, LongestWait: 50 * time.Second} }

// continueServer is serverEntry for Continue, whose servers are a list in which each has its name.
type continueServer struct{}

var continueServers = configfile.Path{"mcpServers"}

// continueHeader is what Continue requires of a file, for one that setup begins. The name marks it as that.
var continueHeader = map[string]string{"name": "Config begun by earshot", "schema": "v1", "version": "1.0.0"}

func (continueServer) change() Change {
	return Change{What: "the server", File: filepath.Join(envOr("CONTINUE_GLOBAL_DIR", home(".continue")), "config.yaml")}
}

// A continueItem is one server, with all its fields as they are.
type continueItem = map[string]json.RawMessage

func (continueServer) entries(file *configfile.File) ([]continueItem, []entry, error) {
	var items []continueItem
	_, err := file.Get(continueServers, &items)
	entries := make([]entry, len(items))
	for i, item := range items {
		// Another server's entry may have any shape.
		_ = json.Unmarshal(item["name"], &entries[i].name)
		_ = json.Unmarshal([]byte(jsonText(item)), &entries[i])
	}
	return items, entries, err
}

func (s continueServer) registered(file *configfile.File) (*entry, error) {
	_, entries, err := s.entries(file)
	return earshotAmong(entries), err
}

// find is launchAt for the item with a name.
func (s continueServer) find(file *configfile.File, name string) (continueItem, *launch, error) {
	items, entries, err := s.entries(file)
	i := slices.IndexFunc(entries, func(e entry) bool { return e.name == name })
	if i < 0 {
		return nil, nil, err
	}
	if err := entries[i].checkNotTheUsers(); err != nil {
		return nil, nil, err
	}
	var old launch
	err = json.Unmarshal([]byte(jsonText(items[i])), &old)
	return items[i], &old, err
}

func (s continueServer) add(file *configfile.File, chosen choices) error {
	item, old, err := s.find(file, chosen.server)
	if err != nil {
		return err
	}
	current := chosen.launchAfter(file, old)
	if jsonText(old) == jsonText(current) {
		return nil
	}
	if file.Text() == "" {
		if err := addContinueHeader(file); err != nil {
			return err
		}
	}
	return putContinueItem(file, item, chosen.server, current)
}

// putContinueItem replaces an item, which may be nil. The user's own fields stay.
func putContinueItem(file *configfile.File, item continueItem, name string, current launch) error {
	updated := continueItem{}
	maps.Copy(updated, item)
	updated["name"] = json.RawMessage(jsonText(name))
	updated["command"] = json.RawMessage(jsonText(current.Command))
	updated["args"] = json.RawMessage(jsonText(current.Args))
	updated["env"] = json.RawMessage(jsonText(current.Env))
	if current.Env == nil {
		delete(updated, "env")
	}
	if item != nil {
		if err := file.RemoveItem(continueServers, item); err != nil {
			return err
		}
	}
	return file.AddItem(continueServers, updated)
}

func (s continueServer) remove(file *configfile.File, chosen choices) error {
	item, old, err := s.find(file, chosen.server)
	if err != nil {
		return err
	}
	original := chosen.launchBefore(file, old)
	switch {
	case item == nil, jsonText(original) == jsonText(old):
		return nil
	case original != nil:
		return putContinueItem(file, item, chosen.server, *original)
	}
	if err := file.RemoveItem(continueServers, item); err != nil {
		return err
	}
	return removeContinueHeader(file)
}

func addContinueHeader(file *configfile.File) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(continueHeader)) {
		errs = append(errs, file.Set(configfile.Path{key}, continueHeader[key]))
	}
	return errors.Join(errs...)
}

// removeContinueHeader leaves the header in a file to which the user has added.
func removeContinueHeader(file *configfile.File) error {
	var rest json.RawMessage
	if _, err := file.Get(nil, &rest); err != nil || string(rest) != jsonText(continueHeader) {
		return err
	}
	var errs []error
	for key := range continueHeader {
		errs = append(errs, file.Remove(configfile.Path{key}))
	}
	return errors.Join(errs...)
}
