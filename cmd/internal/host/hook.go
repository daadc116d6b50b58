package host

import (
	"context"

	"earshot/cmd/internal/control"
	"earshot/mesh"
)

// HookTool is the unlisted MCP tool that hooks call.
const HookTool = "hook"

// An Event is one report of a CLI's hooks, or of its plugin. Its texts are looked at, and never stored.
type Event struct {
	Name string `json:"event"`
	// Session is the CLI's id for the session, also in a subagent's event.
	Session  string `json:"session,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	// Text is a prompt, or the last words of a turn.
	Text string `json:"text,omitempty"`
	// Detail is whatever else tells events of one name apart.
	Detail string `json:"detail,omitempty"`
	// Tool, its Input as JSON or a summary, and Folder are what a dialog asks about.
	Tool   string `json:"tool,omitempty"`
	Input  string `json:"input,omitempty"`
	Folder string `json:"folder,omitempty"`
}

// A Meaning is what an Event tells the server, and what it lets the server say.
type Meaning struct {
	Signs []mesh.Sign
	// Dialog is what the dialog that has opened asks, in a CLI that has no [Host.Dialogs].
	Dialog *control.Dialog
	// Identifies says that more is now known of the session, such as how to wake it.
	Identifies bool
	// Forgot says that the model's context is new, and no longer holds its name.
	Forgot bool
	// CanTellName and CanTellHint say that the hook's [Answer] can tell the model its name, or of its mail.
	CanTellName, CanTellHint bool
	// MayDropBell says that the event is a prompt which waited in a queue, and which the answer can drop.
	MayDropBell bool
	// MayBeLeftOver is the same, for a CLI whose bells wait in a queue only behind a turn that is interrupted.
	MayBeLeftOver bool
	// NameFromRun is the name that `earshot run` gave the session, in a prompt that the answer must drop.
	NameFromRun string
}

// MeaningOf reads an event from the client with this name in its MCP client info.
func (all CLIs) MeaningOf(clientName string, event Event) Meaning {
	c := all.ByClientName(clientName)
	if c == nil || c.InterpretHook == nil {
		return Meaning{}
	}
	if event.Name == ShownEvent {
		return shown(all.HookProblem(clientName))
	}
	return c.InterpretHook(event)
}

// ShownEvent is no CLI's own. It comes from the server of the session that the terminal showed before: see [Host.NameSuccessor].
const ShownEvent = "Shown"

func shown(hookProblem string) Meaning {
	var meaning Meaning
	if hookProblem == "" { // or nothing would ever end that idleness
		meaning = SessionStarted()
	}
	meaning.Identifies = true
	return meaning
}

// SignOf is the meaning of an event that gives one sign, and allows no answer.
func SignOf(kind mesh.SignKind) Meaning { return Meaning{Signs: []mesh.Sign{{Kind: kind}}} }

// SignOfTurn is SignOf for an event that a subagent can also send, from the background of an idle session.
func SignOfTurn(kind mesh.SignKind, event Event) Meaning {
	return Meaning{Signs: []mesh.Sign{{Kind: kind, OnlyInTurn: event.Subagent != ""}}}
}

// IsWaitingForInput tells the notification that means [InputAwaited].
func IsWaitingForInput(event Event) bool {
	return event.Name == "Notification" && event.Detail == "idle_prompt"
}

// InputAwaited follows every turn, and is the only sign of one that the person ended.
func InputAwaited() Meaning {
	return Meaning{Signs: []mesh.Sign{{Kind: mesh.TurnInterrupted, OnlyInTurn: true}}}
}

// SessionStarted is the meaning of a new or cleared session.
func SessionStarted() Meaning {
	meaning := SignOf(mesh.SessionStarted)
	meaning.Forgot = true
	return meaning
}

// Prompted is the meaning of a prompt, which may be a bell.
func Prompted(prompt string) Meaning {
	meaning := SignOf(mesh.PersonPrompted)
	if mesh.IsBell(prompt) {
		meaning = SignOf(mesh.OtherwisePrompted)
	}
	meaning.CanTellName = true
	return meaning
}

// DialogOnlyShown is the meaning of a dialog that a hook describes, and that nothing but the CLI's terminal can answer.
func DialogOnlyShown(title string, dialog control.Dialog) Meaning {
	meaning := SignOf(mesh.DialogOpened)
	if dialog.Content == "" { // its screen tells more
		return meaning
	}
	dialog.Unanswerable = title + " takes an answer only in its terminal"
	meaning.Dialog = &dialog
	return meaning
}

// ToolEndedMayHint is the end of a tool call in a CLI whose own bell waits for the end of the turn.
func ToolEndedMayHint() Meaning {
	meaning := SignOf(mesh.Progressed)
	meaning.CanTellHint = true
	return meaning
}

// TurnEnded is the meaning of a turn that the model ended itself.
func TurnEnded(lastWords string) Meaning {
	return Meaning{Signs: []mesh.Sign{{Kind: mesh.TurnEnded, LastWords: lastWords}}}
}

// An Answer is a hook's output, which the CLIs read alike. The zero value changes nothing.
type Answer struct {
	Decision string        `json:"decision,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Added    *addedContext `json:"hookSpecificOutput,omitempty"`
	// BareContext is Added as Copilot CLI takes it.
	BareContext string `json:"additionalContext,omitempty"`
}

type addedContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext,omitempty"`
	// Decision has the form of its CLI.
	Decision any `json:"decision,omitempty"`
}

// Tell returns the answer that shows the model a text, if there is one.
func (e Event) Tell(text string) Answer {
	if text == "" {
		return Answer{}
	}
	return Answer{Added: &addedContext{Event: e.Name, Text: text}}
}

// Decide returns the answer that closes a dialog. It is only for [Host.HoldDialog].
func (e Event) Decide(decision any) Answer {
	return Answer{Added: &addedContext{Event: e.Name, Decision: decision}}
}

// DropPrompt returns the answer that keeps one of earshot's own prompts from the model. The person sees the reason.
func DropPrompt(reason string) Answer { return Answer{Decision: "block", Reason: reason} }

// An EventSource passes on the events of a CLI whose hooks cannot call a tool, until ctx ends.
type EventSource func(ctx context.Context, answer func(Event) Answer) error
