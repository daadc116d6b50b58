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

// find returns earshot's item, which is nil if there is none.
func (continueServer) find(file *configfile.File) (continueItem, entry, error) {
	var items []continueItem
	if _, err := file.Get(continueServers, &items); err != nil {
		return nil, entry{}, err
	}
	for _, item := range items {
		if string(item["name"]) == jsonText(serverName) {
			found := entry{name: serverName}
			err := json.Unmarshal([]byte(jsonText(item)), &found)
			return item, found, err
		}
	}
	return nil, entry{}, nil
}

func (s continueServer) registered(file *configfile.File) (*entry, error) {
	item, found, err := s.find(file)
	if item == nil {
		return nil, err
	}
	return &found, err
}

func (s continueServer) add(file *configfile.File, chosen choices) error {
	item, found, err := s.find(file)
	if err := errors.Join(err, found.checkNotTheUsers()); err != nil {
		return err
	}
	var old launch
	if err := json.Unmarshal([]byte(jsonText(item)), &old); err != nil {
		return err
	}
	current := old.updated(chosen)
	if jsonText(old) == jsonText(current) {
		return nil
	}
	if file.Text() == "" {
		if err := addContinueHeader(file); err != nil {
			return err
		}
	}
	if item != nil {
		if err := file.RemoveItem(continueServers, item); err != nil {
			return err
		}
	}
	updated := continueItem{}
	maps.Copy(updated, item) // the user's own fields stay
	updated["name"] = json.RawMessage(jsonText(serverName))
	updated["command"] = json.RawMessage(jsonText(current.Command))
	updated["args"] = json.RawMessage(jsonText(current.Args))
	updated["env"] = json.RawMessage(jsonText(current.Env))
	return file.AddItem(continueServers, updated)
}

func (s continueServer) remove(file *configfile.File) error {
	item, found, err := s.find(file)
	if err := errors.Join(err, found.checkNotTheUsers()); err != nil || item == nil {
		return err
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
