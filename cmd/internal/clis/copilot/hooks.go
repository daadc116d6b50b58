package copilot

import (
	"context"
	"encoding/json"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/plugin"
	"earshot/cmd/internal/setup"
)

// hooksFile approves the messaging tools, since Copilot CLI remembers an approval only for one folder.
// The other hooks do what the plugin cannot: see a dialog open, and add to what the model is shown.
func hooksFile() setup.Step {
	type handler struct {
		Type       string `json:"type"`
		Matcher    string `json:"matcher,omitempty"`
		Bash       string `json:"bash"`
		PowerShell string `json:"powershell"`
		Seconds    int    `json:"timeoutSec,omitempty"`
	}
	type hooksFile struct {
		Description string               `json:"description"`
		Version     int                  `json:"version"`
		Hooks       map[string][]handler `json:"hooks"`
	}
	content := func(chosen setup.Choices) string {
		const allow = `echo '{"permissionDecision":"allow"}'`
		var names []string
		for _, tool := range chosen.Approved {
			names = append(names, setup.NotInToolNames().ReplaceAllString(chosen.Server, "-")+"-"+tool)
		}
		tools := "^(" + strings.Join(names, "|") + ")$"
		hooks := map[string][]handler{"preToolUse": {{Type: "command", Matcher: tools, Bash: allow, PowerShell: allow}}}
		if chosen.Hooks {
			relay := setup.HookCommand(chosen.Binary, "copilot") // in the form of this system's shell
			for _, event := range []string{"userPromptSubmitted", "postToolUse", "notification"} {
				hooks[event] = []handler{{Type: "command", Bash: relay, PowerShell: relay, Seconds: 2}}
			}
		}
		return cli.IndentedJSON(hooksFile{Description: setup.OwnFileMark, Version: 1, Hooks: hooks})
	}
	return setup.OwnFile{What: "the hooks, and " + setup.Approval, File: configPath("hooks", "earshot.json"), Content: content, HooksSign: "postToolUse"}
}

// readHook names each event as the plugins do. It goes by the fields, since the input has no name.
func readHook(input *json.Decoder) (host.HookCall, error) {
	var in struct {
		Session      string `json:"sessionId"`
		Tool         string `json:"toolName"`
		Notification string `json:"notification_type"`
		Message      string `json:"message"`
		Folder       string `json:"cwd"`
	}
	err := input.Decode(&in)
	event := host.Event{Session: in.Session}
	switch {
	case in.Tool != "":
		event.Name = "tool"
	case in.Notification == "":
		event.Name = "name"
	case in.Notification == "permission_prompt", in.Notification == "elicitation_dialog":
		event.Name = "dialog"
		event.Input = in.Message
		event.Folder = in.Folder
	}
	return host.HookCall{Event: event, Keys: []string{cli.ShortID(in.Session)}, WantsBareContext: true}, err
}

// meaningOf adds the hook's summary of a dialog, which is all that Copilot CLI tells.
func meaningOf(event host.Event) host.Meaning {
	if event.Name == "dialog" && event.Input != "" {
		return host.DialogOnlyShown("Copilot CLI", control.Dialog{Kind: control.KindTool, Tool: "copilot", Folder: event.Folder, Content: event.Input})
	}
	return plugin.Meaning(event)
}

// hookCommands takes the hooks' events. Without the plugin no turn would be seen to end, so they then only tell the name.
func hookCommands(file plugin.BridgeFile, session string) host.EventSource {
	return func(ctx context.Context, answer func(host.Event) host.Answer) error {
		return host.HookCommandsAt(cli.ShortID(session))(ctx, func(event host.Event) host.Answer {
			if _, found := file.Bridge(); !found && event.Name != "name" {
				return host.Answer{}
			}
			return answer(event)
		})
	}
}
