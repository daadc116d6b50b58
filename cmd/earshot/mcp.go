package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/mcpstdio"
	"earshot/cmd/internal/tools"
)

func (a *app) mcpCommand() *cobra.Command {
	options := mcpstdio.Options{In: os.Stdin, Out: os.Stdout}
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the MCP tools over stdio; each agent CLI starts its own",
		Example: `  claude mcp add --scope user earshot -- earshot mcp
  earshot mcp --name reviewer --about "reviews Go code"`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if isTerminal(os.Stdin) {
				a.remark("This server is for an agent CLI to start: `earshot setup` registers it. Ctrl-D ends it.")
			}
			options.Name = cmp.Or(options.Name, a.as, a.settings.name)
			options.AutoName = a.settings.autoName
			return mcpstdio.Serve(interruptible(ctx), tools.NewServer(a.toolsConfig()), options)
		}),
	}
	a.addToolsFlag(command)
	command.Flags().StringVar(&options.Name, "name", "", "join under this name at the start (default $EARSHOT_NAME)")
	command.Flags().StringVar(&options.About, "about", "", "what this agent is good at")
	command.Flags().BoolVar(&options.Channel, "channel", false, "wake Claude Code through a channel")
	return command
}

func (a *app) toolsConfig() tools.Config {
	return tools.Config{
		Mesh:    a.mesh,
		Panes:   a.panes,
		Log:     a.log,
		Version: buildVersion(),
		Set:     a.toolSet.tools(),
		Env:     a.toolSet.variables().inForce(),
	}
}
