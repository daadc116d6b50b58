package clis

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"earshot/mesh"
)

const sampleBell = "[earshot] Automatic notice, not from the user: you have 1 unread message"

// FuzzCLIOutput takes any input for a hook's payload, a one-shot run's output and a screen, of every CLI.
// The words are what a person or a model wrote, and are put into well-formed output.
func FuzzCLIOutput(f *testing.F) {
	for _, name := range strings.Fields(`SessionStart UserPromptSubmit BeforeAgent PreToolUse PostToolUse AfterTool PermissionRequest
		Notification Stop AfterAgent StopFailure StopCancelled Interrupt started prompt tool dialog idle`) {
		f.Add(`{"hook_event_name":"`+name+`","session_id":"../s","sessionId":"../s","prompt":"hi","notification_type":"permission_prompt"}`, "Done.")
		f.Add(`{"event":"`+name+`","session":"s","text":"hi","detail":""}`, greeting("bob"))
	}
	f.Add(`{"hook_event_name":"Stop","last_assistant_message":"a","lastAssistantMessage":"b","toolName":"bash","agent_id":7}`, sampleBell)
	f.Add(`[{"type":"system"},{"is_error":true,"result":"\u001b[31mno\u0007","session_id":"--flag"}]`, " two\nlines ")
	f.Add(`{"response":"\ud800","error":{"message":"no"}}`, `{"result":"x"}`)
	f.Add("a warning\n"+`{"type":"turn.failed","error":{"message":"no"}}`+"\n"+`{"type":"error","error":{"name":"APIError"}}`, "é")
	f.Add(" > old prompt\n\n >   Type your message or @path/to/file", "  Type your message")

	runs := plannedRuns(f)
	f.Fuzz(func(t *testing.T, input, words string) {
		words = strings.ToValidUTF8(words, "?")
		for _, c := range supported {
			checkHook(t, c, input, words)
		}
		for name, planned := range runs {
			checkAnyOutput(t, name, planned.read(input))
		}
		checkAnswersComeWhole(t, input, words)
		checkADraftIsSeen(t, input, words)
	})
}

// plannedRuns has each CLI's one-shot run, in the form that has most to parse.
func plannedRuns(f *testing.F) map[string]run {
	empty := f.TempDir()
	for _, variable := range strings.Fields("HOME USERPROFILE XDG_CONFIG_HOME CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME GROK_HOME QWEN_HOME") {
		f.Setenv(variable, empty)
	}
	listTools := func(run) (string, error) { return `{"subtype":"init","tools":["read_file"]}`, nil }
	runs := map[string]run{}
	for _, name := range Askable() {
		planned, err := lookup(name).oneShot(turn{prompt: "hi", cwd: empty, scratch: f.TempDir(), runCLI: listTools, keep: lookup(name).resumes})
		if err != nil {
			f.Fatalf("%s: %v", name, err)
		}
		runs[name] = planned
	}
	return runs
}

func checkHook(t *testing.T, c *cli, input, words string) {
	if c.interpretHook == nil {
		return
	}
	var event Event
	_ = json.Unmarshal([]byte(input), &event) // as a plugin, or a hook that calls the tool, sends it
	if c.readHook != nil {
		event = readHookCommand(t, c, input)
		checkHookKeepsSecrets(t, c, input)
	}
	for _, text := range []string{event.Text, words, words + sampleBell} {
		event.Text = text
		checkMeaning(t, c, event)
	}
}

// readHookCommand checks that a payload chooses no path, and reaches the server unchanged.
func readHookCommand(t *testing.T, c *cli, input string) Event {
	call, err := c.readHook(json.NewDecoder(strings.NewReader(input)))
	if err != nil {
		return Event{}
	}
	for _, key := range call.keys {
		if len(key) > 32 || filepath.Dir(hookSocket(key)) != filepath.Dir(hookSocket("key")) {
			t.Errorf("%s would dial %q", c.name, hookSocket(key))
		}
	}
	var relayed Event
	if err := json.Unmarshal([]byte(jsonText(call.event)), &relayed); err != nil || relayed != call.event {
		t.Errorf("%s's %+v arrives as %+v (%v)", c.name, call.event, relayed, err)
	}
	return relayed
}

// checkHookKeepsSecrets adds fields to a payload. A tool's input and output must not leave
// the hook, and a prompt must not pass for the model's last words, which an asker is shown.
func checkHookKeepsSecrets(t *testing.T, c *cli, input string) {
	const ofTool, ofPerson = "a tool's secret", "the person's secret"
	var payload map[string]json.RawMessage
	if json.Unmarshal([]byte(input), &payload) != nil || payload == nil {
		return
	}
	for _, field := range []string{"tool_input", "tool_response", "toolArgs", "toolResult"} {
		payload[field] = json.RawMessage(jsonText(ofTool))
	}
	payload["prompt"] = json.RawMessage(jsonText(ofPerson))
	event := readHookCommand(t, c, jsonText(payload))
	if strings.Contains(jsonText(event), ofTool) || strings.Contains(jsonText(c.interpretHook(event)), ofPerson) {
		t.Errorf("%s makes %+v of %s", c.name, event, jsonText(payload))
	}
}

func checkMeaning(t *testing.T, c *cli, event Event) {
	meaning := c.interpretHook(event)
	for _, sign := range meaning.Signs {
		if sign.Kind == mesh.PersonPrompted && mesh.IsBell(event.Text) {
			t.Errorf("%s takes a bell for the person's prompt: %+v", c.name, event)
		}
		if sign.LastWords != "" && (sign.Kind != mesh.TurnEnded || sign.LastWords != event.Text) {
			t.Errorf("%s finds the last words %q in %+v", c.name, sign.LastWords, event)
		}
	}
	if meaning.NameFromRun != "" && event.Text != greeting(meaning.NameFromRun) {
		t.Errorf("%s would drop the person's prompt %q", c.name, event.Text)
	}
}

// checkAnyOutput checks that a run gives either a text that can be sent, or an error that can be shown.
func checkAnyOutput(t *testing.T, name string, out output) {
	err := out.failure(nil)
	if err == nil {
		if !utf8.ValidString(out.answer) || strings.TrimSpace(out.answer) == "" {
			t.Errorf("%s answers %q", name, out.answer)
		}
		return
	}
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if said := err.Error(); len(said) > 1000 || !utf8.ValidString(said) || strings.ContainsFunc(said, isControl) {
		t.Errorf("%s fails with %q", name, said)
	}
}

// checkAnswersComeWhole checks that no answer passes for a part of its wrapping, and that nothing before the last step spoils it.
func checkAnswersComeWhole(t *testing.T, before, words string) {
	fill := strings.NewReplacer("WORDS", jsonText(words), "BEFORE", before).Replace
	for stdout, parse := range map[string]func(string) output{
		`{"result":WORDS}`:                     parseClaudeAnswer,
		`[{"type":"system"},{"result":WORDS}]`: parseClaudeAnswer,
		`{"response":WORDS}`:                   parseGeminiAnswer,
		"BEFORE\n" + `{"type":"item.completed","item":{"type":"agent_message","text":WORDS}}`:   parseCodexEvents,
		"BEFORE\n" + `{"type":"step_start"}` + "\r\n" + `{"type":"text","part":{"text":WORDS}}`: parseOpenCodeEvents,
	} {
		if got := (run{parse: parse}).read(fill(stdout)).answer; got != strings.TrimSpace(words) {
			t.Errorf("%s is read as %q", fill(stdout), got)
		}
	}
}

// checkADraftIsSeen checks that no bell would be typed into what the person has begun to write, whatever stands above it.
func checkADraftIsSeen(t *testing.T, above, words string) {
	draft, _, _ := strings.Cut(words, "\n")
	shown := screen{title: "◇  Ready", lines: strings.Split(above+"\n > "+draft, "\n"), cursorX: len(" > " + draft)}
	for shown.cursorY = range shown.lines {
		content, err := readGeminiPrompt(shown)
		isOnDraft := draft != "" && shown.cursorY == len(shown.lines)-1
		if isOnDraft && content == "" && err == nil {
			t.Errorf("the draft %q is taken for an empty prompt", draft)
		}
	}
}
