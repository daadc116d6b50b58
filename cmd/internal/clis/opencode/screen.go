package opencode

import (
	_ "embed"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

// A screen is the second plugin of the CLI with this name. It runs in the
// terminal's user interface, which alone knows what session is on screen.
type screen string

//go:embed screen.js
var screenScript string

const screenFile = "earshot.tui.js"

func (s screen) script() setup.OwnFile {
	return setup.OwnFile{
		What:    "the plugin for its screen",
		File:    filepath.Join(configDir(string(s)), screenFile),
		Content: func(setup.Choices) string { return screenScript },
	}
}

// listing is not in tui.json. The CLI merges the two files, and moves the
// user's theme and keys from its older settings only while there is no tui.json.
func (s screen) listing() setup.ListItem {
	return setup.ListItem{
		What: "the entry for that plugin",
		File: filepath.Join(configDir(string(s)), "tui.jsonc"),
		List: configfile.Path{"plugin"},
		Item: "./" + screenFile,
	}
}

func (s screen) steps() []setup.Step { return []setup.Step{s.script(), s.listing()} }

func (s screen) advice() string {
	listing := s.listing()
	plugins := cli.SettingIn[[]any](listing.File, listing.List...) // one with options is a list
	if cli.IsFile(s.script().File) && slices.Contains(plugins, any(listing.Item)) {
		return ""
	}
	return "mail wakes it only with the plugin that tells which session is on screen, which `earshot setup " + string(s) + "` adds"
}
