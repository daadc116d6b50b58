package clis

import (
	_ "embed"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/configfile"
)

// An openCodeScreen is the second plugin of the CLI with this name. It runs in the
// terminal's user interface, which alone knows what session is on screen.
type openCodeScreen string

//go:embed cli_opencode_screen.js
var openCodeScreenScript string

const openCodeScreenFile = "earshot.tui.js"

func (s openCodeScreen) script() ownFile {
	return ownFile{
		what:    "the plugin for its screen",
		file:    filepath.Join(openCodeDir(string(s)), openCodeScreenFile),
		content: func(choices) string { return openCodeScreenScript },
	}
}

// listing is not in tui.json. The CLI merges the two files, and moves the
// user's theme and keys from its older settings only while there is no tui.json.
func (s openCodeScreen) listing() listItems {
	return listItems{
		what:  "the entry for that plugin",
		file:  filepath.Join(openCodeDir(string(s)), "tui.jsonc"),
		list:  configfile.Path{"plugin"},
		items: []string{"./" + openCodeScreenFile},
	}
}

func (s openCodeScreen) steps() []step { return []step{s.script(), s.listing()} }

func (s openCodeScreen) advice() string {
	listing := s.listing()
	var plugins []any                                            // one with options is a list
	_, _ = configfile.Read(listing.file, listing.list, &plugins) // the CLI skips a bad file
	if isFile(s.script().file) && slices.Contains(plugins, any(listing.items[0])) {
		return ""
	}
	return "mail wakes it only with the plugin that tells which session is on screen, which `earshot setup " + string(s) + "` adds"
}
