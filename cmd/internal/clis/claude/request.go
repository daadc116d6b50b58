package claude

import (
	"encoding/json"
	"maps"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
)

// A request is what a PermissionRequest hook asks about.
type request struct {
	control.Dialog
	// input is the tool's, as it came.
	input control.Arguments
	// asked has each question's own text, by which it is answered.
	asked []string
}

func parseRequest(event host.Event) request {
	r := request{Dialog: control.Dialog{Tool: event.Tool, Folder: event.Folder}}
	if json.Unmarshal([]byte(event.Input), &r.input) != nil {
		r.Unanswerable = "Claude Code did not tell the call's input"
	}
	rest := maps.Clone(r.input)
	if r.describe(rest) {
		r.Details = rest.Details()
	} else {
		r.Kind = control.KindTool
		r.Content = control.Indented([]byte(event.Input))
	}
	return r
}

// describe takes out the arguments that it shows. It is false for a tool that it does not know.
func (r *request) describe(input control.Arguments) bool {
	var path, before, after string
	switch r.Tool {
	case "Bash", "PowerShell":
		r.Kind = control.KindCommand
		return input.Take("command", &r.Content)
	case "Edit":
		isWhole := input.Take("file_path", &path) && input.Take("old_string", &before) && input.Take("new_string", &after)
		r.Kind = control.KindDiff
		r.Content = control.FileHeading(path) + control.Replacement(before, after)
		var isEverywhere bool
		if input.Take("replace_all", &isEverywhere) && isEverywhere {
			r.OnAllow = "It changes every such place in the file."
		}
		return isWhole
	case "Write":
		isWhole := input.Take("file_path", &path) && input.Take("content", &after)
		r.Kind = control.KindDiff
		r.Content = control.FileHeading(path) + control.Replacement("", after)
		r.OnAllow = control.Overwrites(path)
		return isWhole
	case "ExitPlanMode":
		r.Kind = control.KindPlan
		r.OnAllow = "It ends plan mode."
		return input.Take("plan", &r.Content)
	case "AskUserQuestion":
		r.Kind = control.KindQuestion
		return r.describeQuestions(input)
	}
	return false
}

func (r *request) describeQuestions(input control.Arguments) bool {
	var questions []struct {
		Question    string
		Options     []struct{ Label, Description, Preview string }
		MultiSelect bool
	}
	if !input.Take("questions", &questions) {
		return false
	}
	for _, q := range questions {
		question := control.Question{Text: q.Question, Multiple: q.MultiSelect}
		for _, option := range q.Options {
			question.Choices = append(question.Choices, control.Choice{Label: option.Label, Description: option.Description})
			if option.Preview != "" {
				question.Text += "\n\n" + option.Label + ":\n" + option.Preview
			}
		}
		r.Questions = append(r.Questions, question)
		r.asked = append(r.asked, q.Question)
	}
	return true
}

// A decision never has "interrupt", which would end the turn even after a Yes in the terminal.
type decision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
	// UpdatedInput is needed by a plan and a question, which ignore a bare allow.
	UpdatedInput control.Arguments `json:"updatedInput,omitzero"`
}

func (r request) decision(answer control.Answer) decision {
	if answer.Decision == control.Refuse {
		return decision{Behavior: "deny", Message: answer.Message()}
	}
	allow := decision{Behavior: "allow"}
	if r.Tool == "ExitPlanMode" {
		allow.UpdatedInput = control.Arguments{}
	}
	if r.Kind == control.KindQuestion {
		replies := map[string]string{}
		for i, question := range r.Questions {
			replies[r.asked[i]] = strings.Join(question.Words(answer.Replies[i]), ", ")
		}
		allow.UpdatedInput = maps.Clone(r.input)
		allow.UpdatedInput["answers"] = json.RawMessage(cli.JSONText(replies))
	}
	return allow
}
