package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"earshot/cmd/internal/control"
)

// The daemon's requests that are dialogs.
const (
	commandRequest     = "item/commandExecution/requestApproval"
	patchRequest       = "item/fileChange/requestApproval"
	serverRequest      = "mcpServer/elicitation/request"
	questionRequest    = "item/tool/requestUserInput"
	permissionsRequest = "item/permissions/requestApproval"
)

// A request is the daemon's, to its clients.
type request struct {
	id, params   json.RawMessage
	method, item string
}

type fileChange struct {
	Path string
	Kind struct {
		Type string
		// MovedTo is also named at the end of Diff.
		MovedTo string `json:"move_path"`
	}
	// Diff is the file's whole text, unless it is updated.
	Diff string
}

type question struct {
	ID, Question      string
	Options           []control.Choice
	IsOther, IsSecret bool
}

// describe is false for a request that asks nothing of the person.
func (r *request) describe(thread threadInfo, patch []fileChange) (d control.Dialog, isDialog bool) {
	var params control.Arguments
	_ = json.Unmarshal(r.params, &params) // what is missing makes it unanswerable
	d.Folder = thread.Cwd
	params.Take("cwd", &d.Folder)
	var isWhole bool
	switch r.method {
	case commandRequest:
		isWhole = describeCommand(&d, params)
	case patchRequest:
		isWhole = describePatch(&d, params, patch)
	case serverRequest:
		isWhole = describeServersRequest(&d, params)
	case questionRequest:
		isWhole = describeQuestions(&d, params)
	case permissionsRequest: // whose grant lasts for the whole turn
		d.Tool = "request_permissions"
		d.Kind = control.KindTool
	default:
		return d, false
	}
	if !isWhole {
		d.Unanswerable = "only Codex's terminal can answer this one"
	}
	if string(params["environmentId"]) == `"local"` {
		delete(params, "environmentId")
	}
	d.Details = params.Details("threadId", "turnId", "itemId", "approvalId", "startedAtMs")
	if thread.Root != "" && thread.Root != thread.ID { // the terminal would go on showing it after an answer, and take keys for it
		d.Unanswerable = "a subagent asks this, which only Codex's terminal can answer"
	}
	return d, true
}

func describeCommand(d *control.Dialog, params control.Arguments) bool {
	d.Tool = "shell"
	d.Kind = control.KindCommand
	if string(params["kind"]) == `"command"` {
		delete(params, "kind")
	}
	// These are Codex's summary, and the answers that last.
	for _, name := range []string{"commandActions", "availableDecisions", "proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments"} {
		delete(params, name)
	}
	return params.Take("command", &d.Content)
}

func describePatch(d *control.Dialog, params control.Arguments, patch []fileChange) bool {
	d.Tool = "apply_patch"
	d.Kind = control.KindDiff
	var diff strings.Builder
	var created []string
	for _, change := range patch {
		diff.WriteString(control.FileHeading(change.Path))
		switch change.Kind.Type {
		case "add":
			created = append(created, change.Path)
			diff.WriteString(control.Replacement("", change.Diff))
		case "delete":
			diff.WriteString("The file is deleted.\n" + control.Replacement(change.Diff, ""))
		default:
			created = append(created, change.Kind.MovedTo)
			diff.WriteString(strings.TrimSuffix(change.Diff, "\n") + "\n")
		}
	}
	d.Content = diff.String()
	d.OnAllow = control.Overwrites(created...)
	return len(patch) > 0 && !params.Take("grantRoot", new(string)) // which would last for the session
}

// describeServersRequest can answer only the approval of an MCP tool. The others are a server's own forms.
func describeServersRequest(d *control.Dialog, params control.Arguments) bool {
	var server string
	var meta struct {
		Kind   string          `json:"codex_approval_kind"`
		Tool   string          `json:"tool_name"`
		Params json.RawMessage `json:"tool_params"`
	}
	params.Take("serverName", &server)
	params.Take("_meta", &meta)
	delete(params, "mode")
	delete(params, "requestedSchema")
	d.Tool = server + "." + cmp.Or(meta.Tool, "form")
	d.Kind = control.KindTool
	d.Content = control.Indented(meta.Params)
	return meta.Kind == "mcp_tool_call"
}

func describeQuestions(d *control.Dialog, params control.Arguments) bool {
	d.Tool = "request_user_input"
	d.Kind = control.KindQuestion
	var questions []question
	isWhole := params.Take("questions", &questions)
	delete(params, "isBlocking")
	for _, q := range questions {
		d.Questions = append(d.Questions, control.Question{Text: q.Question, Choices: q.Options, OnlyChoices: len(q.Options) > 0 && !q.IsOther})
		isWhole = isWhole && !q.IsSecret
	}
	return isWhole
}

// result is never an error, and never "cancel", which would end the turn.
func (r *request) result(dialog control.Dialog, answer control.Answer) any {
	word := "decline"
	if answer.Decision == control.Allow {
		word = "accept"
	}
	switch r.method {
	case serverRequest:
		return map[string]string{"action": word}
	case questionRequest:
		return r.replies(dialog, answer)
	}
	return map[string]string{"decision": word}
}

type replies struct {
	ByQuestion map[string]reply `json:"answers"`
}

type reply struct {
	Words []string `json:"answers"`
}

// replies has none for a refusal.
func (r *request) replies(dialog control.Dialog, answer control.Answer) replies {
	var asked struct{ Questions []question }
	_ = json.Unmarshal(r.params, &asked) // as in describe
	result := replies{ByQuestion: map[string]reply{}}
	for i, q := range asked.Questions {
		if answer.Decision == control.Allow {
			result.ByQuestion[q.ID] = reply{Words: dialog.Questions[i].Words(answer.Replies[i])}
		}
	}
	return result
}
