package main

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/tools"
)

// A toolSet is a value of --tools. The zero value is earshot's own.
type toolSet string

const (
	standardSet   = "earshot"
	earshotMCPSet = "earshot-mcp"
	changePingSet = "change-ping"
	hardlineSet   = "hardline"
	oracleTmuxSet = "oracle-tmux"
)

var toolSets = map[string]func() tools.Set{
	standardSet:   tools.Standard,
	earshotMCPSet: tools.EarshotMCP,
	changePingSet: tools.ChangePing,
	hardlineSet:   tools.Hardline,
	oracleTmuxSet: tools.OracleTmux,
}

func toolSetNames() []string { return slices.Sorted(maps.Keys(toolSets)) }

func (a *app) addToolsFlag(command *cobra.Command) {
	names := toolSetNames()
	command.Flags().Var(&a.toolSet, "tools", "whose tools to offer, its own or those of a server that earshot replaces: "+strings.Join(names, ", "))
	_ = command.RegisterFlagCompletionFunc("tools", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func (s *toolSet) Type() string   { return "SET" }
func (s *toolSet) String() string { return string(cmp.Or(*s, standardSet)) }

// Set also takes a replaced tool's full name, such as hardline-mcp.
func (s *toolSet) Set(written string) error {
	name := strings.ToLower(strings.TrimSpace(written))
	for _, candidate := range []string{name, strings.TrimSuffix(name, "-mcp")} {
		if toolSets[candidate] != nil {
			*s = toolSet(candidate)
			return nil
		}
	}
	return refusal.Errorf("choose one of %s", strings.Join(toolSetNames(), ", "))
}

func (s *toolSet) tools() tools.Set { return toolSets[s.String()]() }

// variables returns the values that the replaced tool's own variables imply for earshot's.
func (s *toolSet) variables() fallbacks {
	switch *s {
	case hardlineSet:
		return hardlineVariables()
	case oracleTmuxSet:
		return fallbacks{
			"EARSHOT_TMUX_SESSION": cmp.Or(setting("ORACLE_TMUX_SESSION"), "oracle"),
			"EARSHOT_WSL_DISTRO":   setting("ORACLE_TMUX_DISTRO"),
			"EARSHOT_DIR":          setting("ORACLE_TMUX_MCP_DIR"),
			"EARSHOT_WATCH_SCRIPT": setting("ORACLE_TMUX_WATCH_SCRIPT"),
		}
	}
	return nil
}

func hardlineVariables() fallbacks {
	variables := fallbacks{}
	if db := setting("HARDLINE_DB"); db != "" {
		variables["EARSHOT_DIR"] = db + ".d"
	}
	for _, agent := range tools.HardlineAgents {
		suffix := strings.ToUpper(agent) + "_CMD"
		variables["EARSHOT_"+suffix] = setting("HARDLINE_" + suffix)
	}
	return variables
}

// arguments translates the command line of earshot-mcp, when the binary is called by that name.
func arguments(argv []string) []string {
	program := strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe")
	args := argv[1:]
	serve := []string{"mcp", "--tools", earshotMCPSet}
	switch {
	case program != earshotMCPSet:
		return args
	case slices.Contains(args, "--check"):
		isOldFlag := func(arg string) bool { return arg == "--check" || arg == "--channel" }
		return slices.Concat([]string{"check"}, slices.DeleteFunc(slices.Clone(args), isOldFlag))
	case len(args) == 0:
		return serve
	case args[0] == "mcp":
		return slices.Concat(serve, args[1:])
	case strings.HasPrefix(args[0], "-") && args[0] != "--version":
		return slices.Concat(serve, args)
	}
	return args
}
