package opencode

import (
	_ "embed"
	"path/filepath"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

// screenScript is the CLI's second plugin. It runs in the terminal's user interface, which alone knows what session is on screen.
//
//go:embed screen.js
var screenScript string

const screenFile = "earshot.tui.js"

func (f family) screenPlugin() setup.OwnFile {
	return setup.OwnFile{
		What:    "the plugin for its screen",
		File:    filepath.Join(f.configDir(), screenFile),
		Content: func(setup.Choices) string { return screenScript },
	}
}

// screenListing is not in tui.json. The CLI merges the two files, and moves the
// user's theme and keys from its older settings only while there is no tui.json.
func (f family) screenListing() setup.ListItem {
	return setup.ListItem{
		What: "the entry for that plugin",
		File: filepath.Join(f.configDir(), "tui.jsonc"),
		List: configfile.Path{"plugin"},
		Item: "./" + screenFile,
	}
}

func (f family) screenAdvice() string {
	listing := f.screenListing()
	plugins := cli.SettingIn[[]any](listing.File, listing.List...) // one with options is a list
	if cli.IsFile(f.screenPlugin().File) && slices.Contains(plugins, any(listing.Item)) {
		return ""
	}
	return "mail wakes it only with the plugin that tells which session is on screen, which `earshot setup " + f.name + "` adds"
}
