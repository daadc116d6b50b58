package clis

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
)

// copilotHooks approves the messaging tools, since Copilot CLI remembers an approval only for one folder.
// The other hooks do what the plugin cannot: see a dialog open, and add to what the model is shown.
func copilotHooks() step {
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
	content := func(chosen choices) string {
		const allow = `echo '{"permissionDecision":"allow"}'`
		var names []string
		for _, tool := range chosen.approved {
			names = append(names, notInToolNames.ReplaceAllString(chosen.server, "-")+"-"+tool)
		}
		tools := "^(" + strings.Join(names, "|") + ")$"
		hooks := map[string][]handler{"preToolUse": {{Type: "command", Matcher: tools, Bash: allow, PowerShell: allow}}}
		if chosen.hooks {
			relay := hookCommand(chosen.binary, "copilot") // in the form of this system's shell
			for _, event := range []string{"userPromptSubmitted", "postToolUse", "notification"} {
				hooks[event] = []handler{{Type: "command", Bash: relay, PowerShell: relay, Seconds: 2}}
			}
		}
		return indentedJSON(hooksFile{Description: ownFileMark, Version: 1, Hooks: hooks})
	}
	return ownFile{what: "the hooks, and " + approval, file: copilotPath("hooks", "earshot.json"), content: content, hooksSign: "postToolUse"}
}

// readCopilotHook names each event as the plugins do. It goes by the fields, since the input has no name.
func readCopilotHook(input *json.Decoder) (hookCall, error) {
	var in struct {
		Session      string `json:"sessionId"`
		Tool         string `json:"toolName"`
		Notification string `json:"notification_type"`
	}
	err := input.Decode(&in)
	event := Event{Session: in.Session}
	switch {
	case in.Tool != "":
		event.Name = "tool"
	case in.Notification == "":
		event.Name = "name"
	case in.Notification == "permission_prompt", in.Notification == "elicitation_dialog":
		event.Name = "dialog"
	}
	return hookCall{event: event, keys: []string{shortID(in.Session)}, wantsBareContext: true}, err
}

// copilotEvents joins those of the plugin and of the hooks. Without the plugin
// no turn would be seen to end, so the hooks then only tell the name.
func copilotEvents(file bridgeFile, session string) EventSource {
	return func(ctx context.Context, answer func(Event) Answer) error {
		var following sync.WaitGroup
		defer following.Wait()
		following.Go(func() { _ = file.follow(ctx, answer) })
		return hookCommandsAt(shortID(session))(ctx, func(event Event) Answer {
			if _, found := file.bridge(); !found && event.Name != "name" {
				return Answer{}
			}
			return answer(event)
		})
	}
}
