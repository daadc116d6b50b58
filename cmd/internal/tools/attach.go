package tools

import "earshot/mesh"

var attachInfoTool = tool{
	name:        "attach_info",
	description: "The command that shows the user an agent's live pane, or all.",
	traits:      readOnly,
	handler:     handle(attachInfo),
}

type attachInput struct {
	Agent string `json:"agent,omitempty"`
}

type attachResult struct {
	Command string `json:"command"`
}

func attachInfo(c *call, in attachInput) (attachResult, error) {
	name := ""
	if in.Agent != "" {
		known, err := c.Mesh.Known(mesh.Project{}, in.Agent)
		if err != nil {
			return attachResult{}, err
		}
		name = known
	} else {
		c.Panes.Show(c.Mesh.View().Online()...) // an agent that was only named has no pane yet
	}
	command, err := c.Panes.AttachCommand(name)
	return attachResult{Command: command}, err
}
