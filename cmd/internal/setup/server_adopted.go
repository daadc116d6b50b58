package setup

import (
	"maps"
	"os/exec"
	"slices"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/state"
)

// Setup writes no entry under another name than ServerName, so such an entry is the user's.
// Setup uses it in place of a second one, and --remove gives it back as it was.

// LaunchAfter returns what an entry, which may be nil, is to be after setup.
func (chosen Choices) LaunchAfter(file *configfile.File, old *Launch) Launch {
	if old == nil {
		return NewLaunch(chosen)
	}
	current := old.Updated(chosen)
	if chosen.Server == ServerName {
		return current
	}
	original, isRecorded := chosen.Record.Entries[KeyOf(file)]
	if !isRecorded {
		original = Launch{Command: old.Command, Env: maps.Clone(old.Env)}
		maps.DeleteFunc(original.Env, func(key, _ string) bool { return !isSetupsVariable(key) }) // the others may be secrets
		chosen.Record.Entries[KeyOf(file)] = original
	}
	if program, err := exec.LookPath(old.Command); err == nil && configfile.Same(program, chosen.Binary) {
		current.Command = old.Command
	}
	for key, value := range original.Env {
		if isLocationVariable(key) && current.Env[key] == "" {
			current.Env[key] = value
		}
	}
	return current
}

// LaunchBefore returns what an entry is to be after --remove, or nil if it is to go.
func (chosen Choices) LaunchBefore(file *configfile.File, old *Launch) *Launch {
	original, isRecorded := chosen.Record.Entries[KeyOf(file)]
	delete(chosen.Record.Entries, KeyOf(file))
	if old == nil || chosen.Server == ServerName {
		return nil
	}
	if !isRecorded {
		return old
	}
	restored := Launch{Command: original.Command, Args: old.Args, Env: Variables{}}
	maps.Copy(restored.Env, old.Env)
	maps.DeleteFunc(restored.Env, func(key, _ string) bool { return isSetupsVariable(key) })
	maps.Copy(restored.Env, original.Env)
	if original.Env == nil && len(restored.Env) == 0 {
		restored.Env = nil
	}
	return &restored
}

// isSetupsVariable tells those that setup may add to an entry or take out of it.
func isSetupsVariable(key string) bool {
	isSetting := func(setting *state.Key) bool { return setting.Variable() == key }
	return key == autoNameVariable || isLocationVariable(key) || slices.ContainsFunc(state.Keys(), isSetting)
}
