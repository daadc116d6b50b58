package clis

import (
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
)

// Codex names its thread only at a prompt. So `earshot run` gives it one, which
// carries the name and which the hook drops. Without the hook, a model can obey it.
func greeting(name string) string {
	return "[earshot] Join earshot as " + name + ", then end your turn."
}

var greetingPattern = regexp.MustCompile(`^\[earshot\] Join earshot as (\S+), then end your turn\.$`)

func greetedIn(prompt string) (name string) {
	if match := greetingPattern.FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return ""
}

// codexWithName keeps Codex on its shared daemon, whose bell is quick, if the greeting
// is sure to be heard. Otherwise the name goes by a variable, which the daemon would not pass on.
func codexWithName(args []string, name string) NamedCommand {
	greets := codexOperand(args) == "" && codexHooks().installed()
	if greets {
		args = append(slices.Clip(args), greeting(name))
	}
	leavesDaemon := slices.Contains(args, "--no-daemon")
	if greets && !leavesDaemon && codexHookProblem() == "" && codexStartsEarshot() {
		// A daemon that this terminal starts would give the variable to every later session.
		return NamedCommand{Args: args}
	}
	own := codexNameOverride(name)
	if !leavesDaemon {
		own = append(own, "--no-daemon")
	}
	return namedByVariable(append(own, args...), name)
}

func codexStartsEarshot() bool {
	found, _ := lookup("codex").registered() // Codex reports a bad file itself
	return found != nil && found.name == codexHooks().server() && !found.isOverHTTP()
}

var codexOptionsWithValues = strings.Fields(`-c --config -m --model -p --profile -s --sandbox -a --ask-for-approval
	-C --cd --add-dir --enable --disable --local-provider`)

// codexOperand returns the subcommand or the prompt in Codex's arguments, if there is one.
func codexOperand(args []string) string {
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(codexOptionsWithValues, args[i-1])
		if !isValue && !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// codexOverride returns the arguments that merge fields into Codex's servers for
// one run. It is one table, because -c splits its key at every dot, even a quoted one.
func codexOverride[Fields any](servers map[string]Fields) []string {
	return []string{"-c", "mcp_servers=" + configfile.InlineTOML(servers)}
}

// codexNameOverride gives earshot's entry the name. Codex will not start with
// an entry that has only variables, so a missing one is defined whole.
func codexNameOverride(name string) []string {
	type onlyEnv struct {
		Env variables `json:"env"`
	}
	found, _ := lookup("codex").registered() // Codex reports a bad file itself
	if found != nil && found.isOverHTTP() {
		return nil // its name is in its URL
	}
	if found != nil {
		return codexOverride(map[string]onlyEnv{found.name: {Env: variables{"EARSHOT_NAME": name}}})
	}
	binary, err := process.OwnPath()
	if err != nil {
		return nil
	}
	whole := newLaunch(choices{binary: binary, settings: state.ReadSettings().Variables()})
	whole.Env["EARSHOT_NAME"] = name
	return codexOverride(map[string]launch{serverName: whole})
}
