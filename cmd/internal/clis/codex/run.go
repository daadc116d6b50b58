package codex

import (
	"slices"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis/adapter"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/state"
	"earshot/internal/lazy"
)

// Codex names its thread only at a prompt. So `earshot run` gives it one, which
// carries the name and which the hook drops. Without the hook, a model can obey it.
func greeting(name string) string {
	return "[earshot] Join earshot as " + name + ", then end your turn."
}

var greetingPattern = lazy.Regexp(`^\[earshot\] Join earshot as (\S+), then end your turn\.$`)

func greetedIn(prompt string) (name string) {
	if match := greetingPattern().FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return ""
}

// withName keeps Codex on its shared daemon, whose bell is quick, if the greeting
// is sure to be heard. Otherwise the name goes by a variable, which the daemon would not pass on.
func withName(args []string, name string) adapter.NamedCommand {
	operands := cli.Operands(args, optionsWithValues)
	lacksPrompt := len(operands) == 0 || len(operands) == 2 && operands[0] == "resume" && !cli.HasOption(args, "--last")
	greets := lacksPrompt && currentHooks().Installed()
	if greets {
		args = append(slices.Clip(args), greeting(name))
	}
	leavesDaemon := slices.Contains(args, "--no-daemon")
	if greets && !leavesDaemon && hookProblem() == "" && startsEarshot() {
		// A daemon that this terminal starts would give the variable to every later session.
		return adapter.NamedCommand{Args: args}
	}
	own := nameOverride(name)
	if !leavesDaemon {
		own = append(own, "--no-daemon")
	}
	return adapter.NamedByVariable(append(own, args...), name)
}

func startsEarshot() bool {
	found, _ := setup.EntryOf(serverStep()) // Codex reports a bad file itself
	return found != nil && found.Name == currentHooks().Server() && !found.IsOverHTTP()
}

var optionsWithValues = strings.Fields(`-c --config -m --model -p --profile -s --sandbox -a --ask-for-approval
	-C --cd --add-dir --enable --disable --local-provider`)

// overrideServers returns the arguments that merge fields into Codex's servers for
// one run. It is one table, because -c splits its key at every dot, even a quoted one.
func overrideServers[Fields any](servers map[string]Fields) []string {
	return []string{"-c", "mcp_servers=" + configfile.InlineTOML(servers)}
}

// nameOverride gives earshot's entry the name. Codex will not start with
// an entry that has only variables, so a missing one is defined whole.
func nameOverride(name string) []string {
	type onlyEnv struct {
		Env setup.Variables `json:"env"`
	}
	found, _ := setup.EntryOf(serverStep()) // Codex reports a bad file itself
	if found != nil && found.IsOverHTTP() {
		return nil // its name is in its URL
	}
	if found != nil {
		return overrideServers(map[string]onlyEnv{found.Name: {Env: setup.Variables{"EARSHOT_NAME": name}}})
	}
	binary, err := process.OwnPath()
	if err != nil {
		return nil
	}
	whole := setup.NewLaunch(setup.Choices{Binary: binary, Settings: state.ReadSettings().Variables()})
	whole.Env["EARSHOT_NAME"] = name
	return overrideServers(map[string]setup.Launch{setup.ServerName: whole})
}
