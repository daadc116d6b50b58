package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"earshot/mesh"
)

// named is the result of a command about one agent.
type named struct {
	Name string `json:"name"`
}

func (a *app) registerCommand() *cobra.Command {
	var request mesh.Request
	command := &cobra.Command{
		Use:               "register NAME",
		Short:             "Add a name to the list of agents, and give it a pane, before it runs",
		Example:           `  earshot register reviewer --about "reviews Go code" --groups backend`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(_ context.Context, args []string) error {
			request.Name = args[0]
			name, err := a.mesh.Register(currentProject(), request)
			if err != nil {
				return err
			}
			a.panes.Show(name)
			return a.show(named{Name: name}, func(out *strings.Builder) {
				fmt.Fprintln(out, "registered", a.printer.Name(name))
			})
		}),
	}
	command.Flags().StringVar(&request.About, "about", "", "what the agent is good at")
	command.Flags().StringSliceVar(&request.Groups, "groups", nil, "the `groups` that it is in, with commas between them")
	return command
}
