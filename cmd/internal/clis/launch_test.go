package clis_test

import (
	"strings"
	"testing"

	"earshot/cmd/internal/clis"
)

func TestAResumedSessionKeepsItsOptionsAndLosesItsFirstPrompt(t *testing.T) {
	for started, want := range map[string]string{
		"claude": "--resume ID",
		"claude --add-dir a b --verbose hello --model opus":   "--resume ID --add-dir a b --verbose --model opus",
		"claude -c --resume old --unknown value -- -hello":    "--resume ID --unknown value",
		"claude --append-system-prompt -_Be_brief. hello":     "--resume ID --append-system-prompt - Be brief.",
		"gemini --yolo false hello":                           "--resume ID --yolo false",
		"codex -m o3 --search hello":                          "resume ID -m o3 --search",
		"/opt/codex resume --last -s read-only -i a.png b":    "resume ID -s read-only",
		"gemini --model=flash hello -y -i hello -e one two":   "--resume ID --model=flash -y -e one two",
		"opencode web/ --agent plan --prompt hello -s old":    "web/ --agent plan --session ID",
		"kilo --continue attach http://localhost:4096 --auto": "attach http://localhost:4096 --auto --session ID",
	} {
		words := strings.Fields(started)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "_", " ")
		}
		if got := strings.Join(clis.ByProgram(words[0]).Launch.Resuming(words[1:], "ID"), " "); got != want {
			t.Errorf("%s is resumed with %s, want %s", started, got, want)
		}
	}
}
