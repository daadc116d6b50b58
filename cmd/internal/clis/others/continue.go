package others

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/setup"
)

// Continue describes Continue.
// Continue has no step for approval: it knows a tool by its bare name, so
// allowing earshot's send would allow that of every other server.
func Continue() adapter.CLI {
	return adapter.CLI{
		Info: &cli.Info{
			Name:     "continue",
			Title:    "Continue",
			Programs: []string{"cn"},
		},
		Setup: setup.CLI{
			Server: func() setup.ServerStep { return continueServer{} },
			Note:   setup.ApproveByHand + setup.CannotWake,
		},
		Host: host.CLI{
			Client:   "continue-cli-client",
			Behavior: host.Behavior{NeverCancels: true, LongestWait: 50 * time.Second}, // its timeout is a minute, and Esc does not reach the server
		},
	}
}

// continueServer is a [setup.ServerEntry] for Continue, whose servers are a list in which each has its name.
type continueServer struct{}

var continueServers = configfile.Path{"mcpServers"}

// continueHeader is what Continue requires of a file, for one that setup begins. The name marks it as that.
var continueHeader = map[string]string{"name": "Config begun by earshot", "schema": "v1", "version": "1.0.0"}

func (continueServer) Change() setup.Change {
	return setup.Change{What: "the server", File: filepath.Join(cli.EnvOr("CONTINUE_GLOBAL_DIR", cli.Home(".continue")), "config.yaml")}
}

// A continueItem is one server, with all its fields as they are.
type continueItem = map[string]json.RawMessage

func (continueServer) entries(file *configfile.File) ([]continueItem, []setup.Entry, error) {
	var items []continueItem
	_, err := file.Get(continueServers, &items)
	entries := make([]setup.Entry, len(items))
	for i, item := range items {
		// Another server's entry may have any shape.
		_ = json.Unmarshal(item["name"], &entries[i].Name)
		_ = json.Unmarshal([]byte(cli.JSONText(item)), &entries[i])
	}
	return items, entries, err
}

func (s continueServer) Registered(file *configfile.File) (*setup.Entry, error) {
	_, entries, err := s.entries(file)
	return setup.EarshotAmong(entries), err
}

// find returns nil if no item has the name, and an error if that item is not setup's to change.
func (s continueServer) find(file *configfile.File, name string) (continueItem, *setup.Launch, error) {
	items, entries, err := s.entries(file)
	i := slices.IndexFunc(entries, func(e setup.Entry) bool { return e.Name == name })
	if i < 0 {
		return nil, nil, err
	}
	if err := entries[i].CheckNotTheUsers(); err != nil {
		return nil, nil, err
	}
	var old setup.Launch
	err = json.Unmarshal([]byte(cli.JSONText(items[i])), &old)
	return items[i], &old, err
}

func (s continueServer) Add(file *configfile.File, chosen setup.Choices) error {
	item, old, err := s.find(file, chosen.Server)
	if err != nil {
		return err
	}
	current := chosen.LaunchAfter(file, old)
	if cli.JSONText(old) == cli.JSONText(current) {
		return nil
	}
	if file.Text() == "" {
		for _, key := range slices.Sorted(maps.Keys(continueHeader)) {
			_ = file.Set(configfile.Path{key}, continueHeader[key]) // nothing in a new file can be in the way
		}
	}
	return putContinueItem(file, item, chosen.Server, current)
}

// putContinueItem replaces an item, which may be nil. The user's own fields stay.
func putContinueItem(file *configfile.File, item continueItem, name string, current setup.Launch) error {
	updated := continueItem{"name": json.RawMessage(cli.JSONText(name))}
	maps.Copy(updated, item)
	updated["command"] = json.RawMessage(cli.JSONText(current.Command))
	updated["args"] = json.RawMessage(cli.JSONText(current.Args))
	updated["env"] = json.RawMessage(cli.JSONText(current.Env))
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

func (s continueServer) Remove(file *configfile.File, chosen setup.Choices) error {
	item, old, err := s.find(file, chosen.Server)
	if err != nil {
		return err
	}
	original := chosen.LaunchBefore(file, old)
	switch {
	case item == nil, cli.JSONText(original) == cli.JSONText(old):
		return nil
	case original != nil:
		return putContinueItem(file, item, chosen.Server, *original)
	}
	if err := file.RemoveItem(continueServers, item); err != nil {
		return err
	}
	return removeContinueHeader(file)
}

// removeContinueHeader leaves the header in a file to which the user has added.
func removeContinueHeader(file *configfile.File) error {
	var rest json.RawMessage
	if _, err := file.Get(nil, &rest); err != nil || string(rest) != cli.JSONText(continueHeader) {
		return err
	}
	var errs []error
	for key := range continueHeader {
		errs = append(errs, file.Remove(configfile.Path{key}))
	}
	return errors.Join(errs...)
}
