package clis

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/host"
	"earshot/mesh"
)

var update = flag.Bool("update", false, "rewrite the lines with > in testdata/hooks")

// TestRecordedHooks gives a session what each real CLI's hooks and plugin sent.
// In a recording, the line with > under a payload has its meaning, and then the activity.
func TestRecordedHooks(t *testing.T) {
	for _, c := range Hosts {
		if c.InterpretHook == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			file := filepath.Join("testdata", "hooks", c.Name+".txt")
			recorded, err := os.ReadFile(file)
			if err != nil {
				t.Fatalf("%v: docs/testing.md says how to record it", err)
			}
			played := play(t, c, string(recorded))
			if *update {
				if err := os.WriteFile(file, []byte(played), 0o600); err != nil {
					t.Fatal(err)
				}
				return
			}
			want := append(strings.Split(string(recorded), "\n"), "nothing")
			for i, got := range strings.Split(played, "\n") {
				if got != want[i] {
					t.Fatalf("%s:%d:\n got %s\nwant %s", file, i+1, got, want[i])
				}
			}
		})
	}
}

// play returns a recording with its lines of outcome made anew.
func play(t *testing.T, c *host.CLI, recording string) string {
	folder, err := mesh.Open(t.TempDir(), mesh.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	session := folder.NewSession(mesh.Identity{})
	var played strings.Builder
	for line := range strings.Lines(recording) {
		way, payload, _ := strings.Cut(line, " ")
		if way == ">" {
			continue
		}
		played.WriteString(line)
		if !strings.HasPrefix(payload, "{") {
			continue
		}
		event, err := decode(c, way, payload)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		meaning := c.InterpretHook(event)
		for _, sign := range meaning.Signs {
			session.Observe(sign)
		}
		fmt.Fprintln(&played, strings.TrimSpace(fmt.Sprintf("> %s: %s", describe(meaning), session.Activity())))
	}
	return played.String()
}

// decode reads a payload that came in one of three ways: as a command's input, in a call of the hook tool, or from a plugin.
func decode(c *host.CLI, way, payload string) (event host.Event, err error) {
	input := json.NewDecoder(strings.NewReader(payload))
	switch way {
	case "command":
		call, err := c.ReadHook(input)
		return call.Event, err
	case "tool":
		var call struct {
			Params struct{ Arguments host.Event }
		}
		err = input.Decode(&call)
		return call.Params.Arguments, err
	}
	err = input.Decode(&event)
	return event, err
}

// signWords are those of mesh/testdata/scenarios.
var signWords = map[mesh.SignKind]string{
	mesh.SessionStarted:    "started",
	mesh.PersonPrompted:    "typed",
	mesh.OtherwisePrompted: "prompted",
	mesh.Progressed:        "progress",
	mesh.DialogOpened:      "dialog",
	mesh.DialogClosed:      "dialog-closed",
	mesh.TurnDelayed:       "delayed",
	mesh.TurnEnded:         "ended",
	mesh.TurnFailed:        "failed",
	mesh.TurnInterrupted:   "interrupted",
	mesh.BackgroundBegan:   "task-began",
	mesh.BackgroundEnded:   "task-ended",
}

func describe(meaning host.Meaning) string {
	var words []string
	add := func(holds bool, word string) {
		if holds {
			words = append(words, word)
		}
	}
	for _, sign := range meaning.Signs {
		words = append(words, signWords[sign.Kind])
		add(sign.ID != "", sign.ID)
		add(sign.LastWords != "", fmt.Sprintf("%q", sign.LastWords))
		add(sign.Failure.Kind != "", "("+string(sign.Failure.Kind)+")")
		add(sign.OnlyInTurn, "if-in-turn")
	}
	if d := meaning.Dialog; d != nil {
		words = append(words, fmt.Sprintf("shows-%s %q", d.Kind, d.Content))
	}
	add(meaning.Forgot, "forgot-name")
	add(meaning.CanTellName, "can-tell-name")
	add(meaning.CanTellHint, "can-hint")
	add(meaning.MayDropBell, "can-drop")
	add(len(words) == 0, "nothing")
	return strings.Join(words, " ")
}
