package clis

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"earshot/cmd/internal/process"
	"earshot/mesh"
)

// codexMeta is the _meta of Codex's tool calls.
type codexMeta struct {
	Thread string `json:"threadId"`
	// Session is the root thread, which differs from a subagent's own.
	Session string `json:"sessionId"`
	Turn    struct {
		Source  string `json:"thread_source"`
		Trigger string `json:"turn_trigger"`
	} `json:"x-codex-turn-metadata"`
}

func (m codexMeta) isSubagent() bool {
	return m.Turn.Source == "subagent" || m.Session != "" && m.Session != m.Thread
}

// codexHost relies on each thread, also a subagent's, having a server of its own.
func codexHost(client Client) Host {
	var meta codexMeta
	_ = json.Unmarshal([]byte(jsonText(client.Meta)), &meta) // what is missing means no bell
	meta.Session = cmp.Or(meta.Session, client.Session)
	switch {
	case meta.Thread == "":
		return Host{Route: noBell("Codex names its thread only to a hook or in a tool call, so it can be woken from its first prompt on, or without hooks from its first earshot call")}
	case meta.isSubagent():
		return Host{Route: noBell("a subagent of Codex cannot be woken")}
	case meta.Turn.Trigger == "exec" || isCodexOneShot(parentArgs()):
		return Host{Resume: meta.Thread, Route: noBell("a one-shot run of Codex (exec) cannot be woken")}
	}
	if _, err := lookup("codex").program(); err != nil {
		return Host{Resume: meta.Thread, Interactive: true, Route: noBell(err.Error() + ", then run `earshot setup codex`")}
	}
	host := Host{Resume: meta.Thread, Interactive: true, Route: mesh.Route{
		Name:  "codex-queue",
		Why:   "`codex queue` puts a bell into this thread. After Esc, Codex holds its queue until the next typed prompt.",
		Ring:  func(ctx context.Context, bell string) error { return ringCodex(ctx, meta.Thread, bell) },
		Hooks: mesh.Hooks{StallsAfterInterrupt: true, Probe: codexProbe(meta.Thread)},
	}}
	if screen := codexScreenOf(meta.Thread); screen != nil {
		screen.addTo(&host)
	}
	return host
}

// isCodexOneShot is needed because a hook's call does not say what began the turn.
func isCodexOneShot(args []string) bool {
	return slices.Contains([]string{"exec", "e", "review"}, codexOperand(args))
}

func ringCodex(ctx context.Context, thread, bell string) error {
	program, err := lookup("codex").program() // an update may have moved it
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := process.Output(command(ctx, program, "queue", "--thread", thread, "--message="+bell)); err != nil {
		return fmt.Errorf("`codex queue` failed (%w); if Codex is current and CODEX_HOME is set, run `earshot setup codex` with it", err)
	}
	return nil
}
