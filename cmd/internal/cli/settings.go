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
		if isSet, err := ReadSetting(name, key, &found); isSet && err == nil { // the CLI reports a bad file itself
			return found, name
		}
	}
	return value, ""
}

// ReadSetting is configfile.Read, also for the property lists in which macOS keeps managed settings.
func ReadSetting(name string, key configfile.Path, into any) (found bool, err error) {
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
