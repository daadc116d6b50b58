package clis

import (
	"slices"

	"earshot/cmd/internal/configfile"
)

const codexHome = "CODEX_HOME"

// codexPassesHome has Codex tell its server which account it runs as, since the bell goes to that account.
// A value in the entry would be wrong for all but one of the accounts that share a config.toml.
type codexPassesHome struct{}

func (codexPassesHome) change() Change {
	return Change{What: "the passing on of " + codexHome, File: codexConfig()}
}

func codexPassedVariables(chosen choices) configfile.Path {
	return codexServer().list.Child(chosen.server).Child("env_vars")
}

func (codexPassesHome) add(file *configfile.File, chosen choices) error {
	passed, err := ruleList(codexPassedVariables(chosen)).list(file)
	if err != nil || chosen.isUsersEntry || slices.Contains(passed, codexHome) {
		return err
	}
	chosen.record.Rules[keyOf(file)] = []string{codexHome}
	return file.AddItem(codexPassedVariables(chosen), codexHome)
}

func (codexPassesHome) remove(file *configfile.File, chosen choices) error {
	if len(chosen.record.Rules[keyOf(file)]) == 0 {
		return nil
	}
	delete(chosen.record.Rules, keyOf(file))
	return file.RemoveItem(codexPassedVariables(chosen), codexHome)
}
