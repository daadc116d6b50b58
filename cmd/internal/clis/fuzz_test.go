package clis

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

const sampleBell = "[earshot] Automatic notice, not from the user: you have 1 unread message"

// FuzzCLIOutput takes any input for a hook's payload and a one-shot run's output, of every CLI.
// The words are what a person or a model wrote, and are put into well-formed output.
func FuzzCLIOutput(f *testing.F) {
	for _, name := range strings.Fields(`SessionStart UserPromptSubmit BeforeAgent PreToolUse PostToolUse AfterTool PermissionRequest
		Notification Stop AfterAgent StopFailure StopCancelled Interrupt started prompt tool dialog idle`) {
		f.Add(`{"hook_event_name":"`+name+`","session_id":"../s","sessionId":"../s","prompt":"hi","notification_type":"permission_prompt"}`, "Done.")
		f.Add(`{"event":"`+name+`","session":"s","text":"hi","detail":""}`, sampleGreeting("bob"))
	}
	f.Add(`{"hook_event_name":"Stop","last_assistant_message":"a","lastAssistantMessage":"b","toolName":"bash","agent_id":7}`, sampleBell)
	f.Add(`[{"type":"system"},{"is_error":true,"result":"\u001b[31mno\u0007","session_id":"--flag"}]`, " two\nlines ")
	f.Add(`{"response":"\ud800","error":{"message":"no"}}`, `{"result":"x"}`)
	f.Add("a warning\n"+`{"type":"turn.failed","error":{"message":"no"}}`+"\n"+`{"type":"error","error":{"name":"APIError"}}`, "é")

	runs := plannedRuns(f)
	f.Fuzz(func(t *testing.T, input, words string) {
		words = strings.ToValidUTF8(words, "?")
		for _, c := range Hosts {
			checkHook(t, c, input, words)
		}
		for name, planned := range runs {
			checkAnyOutput(t, name, planned.Read(input))
		}
		checkAnswersComeWhole(t, runs, input, words)
	})
}

// plannedRuns has each CLI's one-shot run, in the form that has most to parse.
func plannedRuns(f *testing.F) map[string]ask.Run {
	empty := f.TempDir()
	for _, variable := range strings.Fields("HOME USERPROFILE XDG_CONFIG_HOME CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME GROK_HOME QWEN_HOME") {
		f.Setenv(variable, empty)
	}
	listTools := func(ask.Run) (string, error) { return `{"subtype":"init","tools":["read_file"]}`, nil }
	runs := map[string]ask.Run{}
	for _, c := range Asks {
		if c.OneShot == nil {
			continue
		}
		planned, err := c.OneShot(ask.Turn{Prompt: "hi", Cwd: empty, Scratch: f.TempDir(), RunCLI: listTools, Keep: c.Resumes})
		if err != nil {
			f.Fatalf("%s: %v", c.Name, err)
		}
		runs[c.Name] = planned
	}
	return runs
}

func checkHook(t *testing.T, c *host.CLI, input, words string) {
	if c.InterpretHook == nil {
		return
	}
	var event host.Event
	_ = json.Unmarshal([]byte(input), &event) // as a plugin, or a hook that calls the tool, sends it
	if c.ReadHook != nil {
		event = readHookCommand(t, c, input)
		checkHookKeepsSecrets(t, c, input)
	}
	for _, text := range []string{event.Text, words, words + sampleBell} {
		event.Text = text
		checkMeaning(t, c, event)
	}
}

// readHookCommand checks that a payload chooses no path, and reaches the server unchanged.
func readHookCommand(t *testing.T, c *host.CLI, input string) host.Event {
	call, err := c.ReadHook(json.NewDecoder(strings.NewReader(input)))
	if err != nil {
		return host.Event{}
	}
	for _, key := range call.Keys {
		if len(key) > 32 || filepath.Dir(host.HookSocket(key)) != filepath.Dir(host.HookSocket("key")) {
			t.Errorf("%s would dial %q", c.Name, host.HookSocket(key))
		}
	}
	var relayed host.Event
	if err := json.Unmarshal([]byte(cli.JSONText(call.Event)), &relayed); err != nil || relayed != call.Event {
		t.Errorf("%s's %+v arrives as %+v (%v)", c.Name, call.Event, relayed, err)
	}
	return relayed
}

// checkHookKeepsSecrets adds fields to a payload. A tool's input and output must not leave
// the hook, and a prompt must not pass for the model's last words, which an asker is shown.
func checkHookKeepsSecrets(t *testing.T, c *host.CLI, input string) {
	const ofTool, ofPerson = "a tool's secret", "the person's secret"
	var payload map[string]json.RawMessage
	if json.Unmarshal([]byte(input), &payload) != nil || payload == nil {
		return
	}
	for _, field := range []string{"tool_input", "tool_response", "toolArgs", "toolResult"} {
		payload[field] = json.RawMessage(cli.JSONText(ofTool))
	}
	payload["prompt"] = json.RawMessage(cli.JSONText(ofPerson))
	event := readHookCommand(t, c, cli.JSONText(payload))
	if strings.Contains(cli.JSONText(event), ofTool) || strings.Contains(cli.JSONText(c.InterpretHook(event)), ofPerson) {
		t.Errorf("%s makes %+v of %s", c.Name, event, cli.JSONText(payload))
	}
}

func checkMeaning(t *testing.T, c *host.CLI, event host.Event) {
	meaning := c.InterpretHook(event)
	for _, sign := range meaning.Signs {
		if sign.Kind == mesh.PersonPrompted && mesh.IsBell(event.Text) {
			t.Errorf("%s takes a bell for the person's prompt: %+v", c.Name, event)
		}
		if sign.LastWords != "" && (sign.Kind != mesh.TurnEnded || sign.LastWords != event.Text) {
			t.Errorf("%s finds the last words %q in %+v", c.Name, sign.LastWords, event)
		}
	}
	if meaning.NameFromRun != "" && event.Text != sampleGreeting(meaning.NameFromRun) {
		t.Errorf("%s would drop the person's prompt %q", c.Name, event.Text)
	}
}

// checkAnyOutput checks that a run gives either a text that can be sent, or an error that can be shown.
func checkAnyOutput(t *testing.T, name string, out ask.Output) {
	err := out.Failure(nil)
	if err == nil {
		if !utf8.ValidString(out.Answer) || strings.TrimSpace(out.Answer) == "" {
			t.Errorf("%s answers %q", name, out.Answer)
		}
		return
	}
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if said := err.Error(); len(said) > 1000 || !utf8.ValidString(said) || strings.ContainsFunc(said, isControl) {
		t.Errorf("%s fails with %q", name, said)
	}
}

// checkAnswersComeWhole checks that no answer passes for a part of its wrapping, and that nothing before the last step spoils it.
func checkAnswersComeWhole(t *testing.T, runs map[string]ask.Run, before, words string) {
	fill := strings.NewReplacer("WORDS", cli.JSONText(words), "BEFORE", before).Replace
	for stdout, name := range map[string]string{
		`{"result":WORDS}`:                     "claude",
		`[{"type":"system"},{"result":WORDS}]`: "claude",
		`{"response":WORDS}`:                   "gemini",
		"BEFORE\n" + `{"type":"item.completed","item":{"type":"agent_message","text":WORDS}}`:   "codex",
		"BEFORE\n" + `{"type":"step_start"}` + "\r\n" + `{"type":"text","part":{"text":WORDS}}`: "opencode",
	} {
		if got := runs[name].Read(fill(stdout)).Answer; got != strings.TrimSpace(words) {
			t.Errorf("%s is read as %q", fill(stdout), got)
		}
	}
}

// sampleGreeting is the prompt by which `earshot run` names a session of Codex.
func sampleGreeting(name string) string {
	return "[earshot] Join earshot as " + name + ", then end your turn."
}
