package clis

import (
	"context"
	"fmt"
	"strings"

	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

// openCodeEvents is set by a plugin that reports events. An older one would take the request for them as a bell.
const openCodeEvents = "EARSHOT_OPENCODE_EVENTS"

func openCodeHookProblem() string {
	plugin, err := configfile.Load(openCodeServer().change().File)
	if err != nil || !strings.Contains(plugin.Text(), "const reportsEvents = true") {
		return missingHooks("opencode")
	}
	return ""
}

func followOpenCodePlugin(ctx context.Context, port, token string, answer func(Event) Answer) error {
	conn, err := dialOpenCodePlugin(port)
	if err != nil {
		return err
	}
	defer conn.Close()
	context.AfterFunc(ctx, func() { conn.Close() })
	if _, err := fmt.Fprintln(conn, jsonText([]*string{&token, nil})); err != nil {
		return err
	}
	return answerEvents(conn, answer)
}

// openCodeMeaning reads the events of cli_opencode.js. It gives no hint, since the bell arrives after the current tool call.
func openCodeMeaning(event Event) Meaning {
	switch event.Name {
	case "started":
		return sessionStarted()
	case "prompt":
		return Meaning{Signs: prompted(event.Text).Signs}
	case "continued":
		return signOf(mesh.OtherwisePrompted)
	case "request": // whose system prompt is made anew
		return Meaning{Forgot: true, CanTellName: true}
	case "busy":
		return signOf(mesh.Progressed)
	case "dialog":
		return signOf(mesh.DialogOpened)
	case "idle":
		return openCodeTurnEnded(event)
	}
	return Meaning{}
}

func openCodeTurnEnded(event Event) Meaning {
	switch event.Detail {
	case "":
		return turnEnded(event.Text)
	case "MessageAbortedError":
		return signOf(mesh.TurnInterrupted)
	}
	return signOf(mesh.TurnFailed)
}
