package cli

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
)

// MatchesAny reads the patterns as [path.Match] does.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return matches
	})
}

// Setting returns a value from the first of the files that has it, and that file, or "".
func Setting[Value any](files []string, key ...string) (value Value, file string) {
	for _, name := range files {
		var found Value
		if isSet, err := readSetting(name, key, &found); isSet && err == nil { // the CLI reports a bad file itself
			return found, name
		}
	}
	return value, ""
}

// SettingIn returns what one file has of a value. A missing or bad file has nothing: the CLI reports that itself.
func SettingIn[Value any](file string, key ...string) (value Value) {
	_, _ = readSetting(file, key, &value)
	return value
}

// readSetting is configfile.Read, also for the property lists in which macOS keeps managed settings.
func readSetting(name string, key configfile.Path, into any) (found bool, err error) {
	if filepath.Ext(name) != ".plist" || !IsFile(name) {
		return configfile.Read(name, key, into)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	converted, err := process.Output(Command(ctx, "plutil", "-convert", "json", "-o", "-", name))
	if err != nil {
		return false, err
	}
	return configfile.FromText(name, converted).Get(key, into)
}

// SystemRoot is put before the paths of managed settings. Only tests set it.
var SystemRoot string

// ManagedFolder returns the one of three folders that is this system's.
func ManagedFolder(linux, mac, windows string) string {
	return SystemRoot + cmp.Or(map[string]string{"darwin": mac, "windows": windows}[runtime.GOOS], linux)
}
