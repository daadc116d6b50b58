package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/mcpstdio"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/tools"
)

func (a *app) mcpCommand() *cobra.Command {
	options := mcpstdio.Options{In: os.Stdin, Out: os.Stdout}
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the MCP tools over stdio; each agent CLI starts its own",
		Example: `  claude mcp add --scope user earshot -- earshot mcp
  earshot mcp --name reviewer --about "reviews Go code"
  earshot mcp --bell ~/bin/wake`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			config := a.toolsConfig()
			if err := checkBell(options, config.Set); err != nil {
				return err
			}
			if isTerminal(os.Stdin) {
				a.remark("This server is for an agent CLI to start: `earshot setup` registers it. Ctrl-D ends it.")
			}
			options.Name = cmp.Or(options.Name, a.as)
			if options.Name == "" && !clis.Hosts.IsDaemonsVariable("EARSHOT_NAME") {
				options.Name = a.settings.name
			}
			options.AutoName = a.settings.autoName
			return mcpstdio.Serve(interruptible(ctx), tools.NewServer(config), options)
		}),
	}
	a.addToolsFlag(command)
	command.Flags().StringVar(&options.Name, "name", "", "join under this name at the start (default $EARSHOT_NAME)")
	command.Flags().StringVar(&options.About, "about", "", "what this agent is good at")
	command.Flags().BoolVar(&options.Channel, "channel", false, "wake Claude Code through its channels feature, which it must be started with")
	command.Flags().StringVar(&options.Bell, "bell", "", "wake the CLI by running this `program`, which gets a prompt on stdin and exits 0 once it has passed that on")
	return command
}

func checkBell(options mcpstdio.Options, set tools.Set) error {
	switch {
	case options.Bell == "":
		return nil
	case options.Channel:
		return refusal.Errorf("--bell and --channel are two ways to wake a CLI: give one")
	case !set.Joins():
		return refusal.Errorf("--bell needs an agent that has joined, and this set of tools has no join: leave out --bell or --tools")
	}
	return nil
}

func (a *app) toolsConfig() tools.Config {
	return tools.Config{
		Mesh:    a.mesh,
		Panes:   a.panes,
		Log:     a.log,
		Version: buildVersion(),
		Set:     a.toolSet.tools(),
		Env:     a.settings.inForce(),
	}
}
