package opencode

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/control"
	"earshot/cmd/internal/plugin"
)

// A request is the CLI's, for a permission or with questions, and what dialogs.js adds to it.
type request struct {
	ID, SessionID, Directory string

	Permission string
	Patterns   []string
	Metadata   control.Arguments
	Call       struct {
		Tool  string
		Input control.Arguments
	}

	Questions []struct {
		Question string
		Options  []control.Choice
		Multiple bool
		// Custom says whether a text is taken, as it is by default.
		Custom *bool
	}
}

// A reply is a call of the CLI's API, which the plugin makes.
type reply struct {
	ID   string    `json:"id"`
	URL  string    `json:"url"`
	Body replyBody `json:"body"`
	// Prompt is given to the model afterwards.
	Prompt string `json:"prompt,omitempty"`
}

type replyBody struct {
	Reply   string     `json:"reply,omitempty"`
	Message string     `json:"message,omitempty"`
	Answers [][]string `json:"answers,omitempty"`
}

func dialogsOf(bridge plugin.Bridge) func(context.Context) ([]control.Open, error) {
	return func(ctx context.Context) (open []control.Open, err error) {
		var requests []request
		err = bridge.Privileged(ctx, "dialogs", nil, &requests)
		for _, r := range requests {
			dialog := r.describe()
			dialog.OnRefuse = cmp.Or(dialog.OnRefuse, r.refusesOthers(requests))
			open = append(open, control.Open{Dialog: dialog, Key: r.ID, Answer: func(ctx context.Context, answer control.Answer) error {
				var wasOpen bool
				err := bridge.Privileged(ctx, "answer", r.reply(dialog, answer), &wasOpen)
				if err == nil && !wasOpen {
					return control.ErrGone
				}
				return err
			}})
		}
		return open, err
	}
}

func (r request) describe() control.Dialog {
	d := control.Dialog{Tool: cmp.Or(r.Call.Tool, r.Permission, "question"), Folder: r.Directory}
	input, metadata := maps.Clone(r.Call.Input), maps.Clone(r.Metadata)
	var path, diff string
	switch {
	case len(r.Questions) > 0:
		d.Kind = control.KindQuestion
		d.OnRefuse = "Without a reason, it ends the turn."
		for _, q := range r.Questions {
			d.Questions = append(d.Questions, control.Question{Text: q.Question, Choices: q.Options, Multiple: q.Multiple, OnlyChoices: q.Custom != nil && !*q.Custom})
		}
	case r.Permission == "bash" && input.Take("command", &d.Content):
		d.Kind = control.KindCommand
		if input.Take("workdir", &d.Folder) && !filepath.IsAbs(d.Folder) {
			d.Folder = filepath.Join(r.Directory, d.Folder)
		}
		d.Details = input.Details()
	case r.Permission == "edit" && input.Take("patchText", &d.Content): // unlike its diff, that shows a move
		d.Kind = control.KindDiff
	case r.Permission == "edit" && metadata.Take("filepath", &path) && metadata.Take("diff", &diff):
		d.Kind = control.KindDiff
		d.Content = control.FileDiff(path, diff)
	default:
		d.Kind = control.KindTool
		d.Details = append([]string{"permission: " + r.Permission + " " + strings.Join(r.Patterns, " ")}, r.Metadata.Details()...)
		if r.Call.Input != nil {
			d.Content = control.Indented([]byte(cli.JSONText(r.Call.Input)))
		}
	}
	if d.Kind != control.KindQuestion && r.Call.Input == nil {
		d.Unanswerable = "the CLI did not tell which call this is about"
	}
	return d
}

func (r request) refusesOthers(all []request) string {
	others := 0
	for _, other := range all {
		if other.ID != r.ID && other.SessionID == r.SessionID && other.Permission != "" {
			others++
		}
	}
	if others == 0 {
		return ""
	}
	return fmt.Sprintf("It refuses all %d open dialogs, and ends the turn.", others+1)
}

func (r request) reply(dialog control.Dialog, answer control.Answer) reply {
	id := url.PathEscape(r.ID)
	isAllowed := answer.Decision == control.Allow
	switch {
	case dialog.Kind != control.KindQuestion && isAllowed:
		return reply{ID: r.ID, URL: "/permission/" + id + "/reply", Body: replyBody{Reply: "once"}}
	case dialog.Kind != control.KindQuestion: // without a message, the turn would end
		return reply{ID: r.ID, URL: "/permission/" + id + "/reply", Body: replyBody{Reply: "reject", Message: answer.Message()}}
	case isAllowed:
		var answers [][]string
		for i, question := range dialog.Questions {
			answers = append(answers, question.Words(answer.Replies[i]))
		}
		return reply{ID: r.ID, URL: "/question/" + id + "/reply", Body: replyBody{Answers: answers}}
	case strings.TrimSpace(answer.Reason) == "":
		return reply{ID: r.ID, URL: "/question/" + id + "/reject"}
	}
	// The reason is not given as a reply, since the question that ends plan mode takes any but "No" for a yes.
	return reply{ID: r.ID, URL: "/question/" + id + "/reject", Prompt: answer.Message()}
}
