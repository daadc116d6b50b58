package clis

import (
	"maps"
	"os/exec"
	"slices"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/state"
)

// Setup writes no entry under another name than serverName, so such an entry is the user's.
// Setup uses it in place of a second one, and --remove gives it back as it was.

// launchAfter returns what an entry, which may be nil, is to be after setup.
func (chosen choices) launchAfter(file *configfile.File, old *launch) launch {
	if old == nil {
		return newLaunch(chosen)
	}
	current := old.updated(chosen)
	if chosen.server == serverName {
		return current
	}
	original, isRecorded := chosen.record.Entries[keyOf(file)]
	if !isRecorded {
		original = launch{Command: old.Command, Env: maps.Clone(old.Env)}
		maps.DeleteFunc(original.Env, func(key, _ string) bool { return !isSetupsVariable(key) }) // the others may be secrets
		chosen.record.Entries[keyOf(file)] = original
	}
	if program, err := exec.LookPath(old.Command); err == nil && configfile.Same(program, chosen.binary) {
		current.Command = old.Command
	}
	for key, value := range original.Env {
		if isLocationVariable(key) && current.Env[key] == "" {
			current.Env[key] = value
		}
	}
	return current
}

// launchBefore returns what an entry is to be after --remove, or nil if it is to go.
func (chosen choices) launchBefore(file *configfile.File, old *launch) *launch {
	original, isRecorded := chosen.record.Entries[keyOf(file)]
	delete(chosen.record.Entries, keyOf(file))
	if old == nil || chosen.server == serverName {
		return nil
	}
	if !isRecorded {
		return old
	}
	restored := launch{Command: original.Command, Args: old.Args, Env: variables{}}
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
