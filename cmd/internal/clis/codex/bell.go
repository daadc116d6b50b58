package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/host"
	"earshot/cmd/internal/process"
	"earshot/mesh"
)

// callMeta is the _meta of Codex's tool calls.
type callMeta struct {
	Thread string `json:"threadId"`
	// Session is the root thread, which differs from a subagent's own.
	Session string `json:"sessionId"`
	Turn    struct {
		Source  string `json:"thread_source"`
		Trigger string `json:"turn_trigger"`
	} `json:"x-codex-turn-metadata"`
}

func (m callMeta) isSubagent() bool {
	return m.Turn.Source == "subagent" || m.Session != "" && m.Session != m.Thread
}

// identify relies on each thread, also a subagent's, having a server of its own.
func identify(client host.Client) host.Host {
	var meta callMeta
	_ = json.Unmarshal([]byte(cli.JSONText(client.Meta)), &meta) // what is missing means no bell
	meta.Session = cmp.Or(meta.Session, client.Session)
	switch {
	case meta.Thread == "":
		return host.Host{Route: host.NoBell("Codex names its thread only to a hook or in a tool call, so it can be woken from its first prompt on, or without hooks from its first earshot call")}
	case meta.isSubagent():
		return host.Host{Route: host.NoBell("a subagent of Codex cannot be woken")}
	case meta.Turn.Trigger == "exec" || isOneShot(host.ParentArgs()):
		return host.Host{Resume: meta.Thread, Route: host.NoBell("a one-shot run of Codex (exec) cannot be woken")}
	}
	if !client.HasBellFor(meta.Thread) {
		if _, err := codex.Program(); err != nil {
			return host.Host{Resume: meta.Thread, Interactive: true, Route: host.NoBell(err.Error() + ", then run `earshot setup codex`")}
		}
	}
	h := host.Host{Resume: meta.Thread, Interactive: true, Route: mesh.Route{
		Name:  "codex-queue",
		Why:   "`codex queue` puts a bell into this thread. After Esc, Codex holds its queue until the next typed prompt.",
		Ring:  func(ctx context.Context, bell string) error { return ringThread(ctx, meta.Thread, bell) },
		Hooks: mesh.Hooks{StallsAfterInterrupt: true, Probe: probe(meta.Thread), LastFailure: lastFailure(meta.Thread)},
	}}
	if underDaemon() {
		h.Dialogs = dialogsOf(client.Open, meta.Thread)
	}
	h.Interrupt = host.NoInterrupt(offDaemon)
	if screen := screenOf(client, meta.Thread); screen != nil {
		screen.addTo(&h)
	}
	return h
}

// isOneShot is needed because a hook's call does not say what began the turn.
func isOneShot(args []string) bool {
	subcommand := cmp.Or(cli.Operands(args, optionsWithValues)...)
	return slices.Contains([]string{"exec", "e", "review"}, subcommand)
}

func ringThread(ctx context.Context, thread, bell string) error {
	program, err := codex.Program() // an update may have moved it
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := process.Output(cli.Command(ctx, program, "queue", "--thread", thread, "--message="+bell)); err != nil {
		return fmt.Errorf("`codex queue` failed (%w); if Codex is current and CODEX_HOME is set, run `earshot setup codex` with it", err)
	}
	return nil
}
