package codex

import (
	"slices"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

const homeVariable = "CODEX_HOME"

// passesHome has Codex tell its server which account it runs as, since the bell goes to that account.
// A value in the entry would be wrong for all but one of the accounts that share a config.toml.
type passesHome struct{}

func (passesHome) Change() setup.Change {
	return setup.Change{What: "the passing on of " + homeVariable, File: userConfig()}
}

func passedVariables(chosen setup.Choices) configfile.Path {
	return serverStep().List.Child(chosen.Server).Child("env_vars")
}

func (passesHome) Add(file *configfile.File, chosen setup.Choices) error {
	var passed []any
	_, err := file.Get(passedVariables(chosen), &passed)
	if err != nil || chosen.IsUsersEntry || slices.Contains(passed, any(homeVariable)) {
		return err
	}
	chosen.Record.Rules[setup.KeyOf(file)] = []string{homeVariable}
	return file.AddItem(passedVariables(chosen), homeVariable)
}

func (passesHome) Remove(file *configfile.File, chosen setup.Choices) error {
	if len(chosen.Record.Rules[setup.KeyOf(file)]) == 0 {
		return nil
	}
	delete(chosen.Record.Rules, setup.KeyOf(file))
	return file.RemoveItem(passedVariables(chosen), homeVariable)
}
