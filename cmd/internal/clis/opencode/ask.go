package opencode

import (
	"cmp"

	"earshot/cmd/internal/ask"
)

func (f family) oneShot(t ask.Turn) (ask.Run, error) {
	r, err := f.readOnly(t)
	if err != nil {
		return ask.Run{}, err
	}
	r.Stdin = t.Prompt
	if t.Keep || t.Fork {
		r.Args = append(r.Args, "--format", "json")
		r.Parse = parseEvents
	}
	if t.Session != "" {
		r.Args = append(r.Args, "--session", t.Session)
	}
	if t.Fork {
		r.Args = append(r.Args, "--fork")
		r.DeleteSession = func(id string, runCLI func(...string)) { runCLI("session", "delete", "--pure", id) }
	}
	return r, nil
}

// parseEvents takes the words of the model's last step for the answer.
func parseEvents(stdout string) ask.Output {
	type event struct {
		Type      string
		SessionID string
		Part      struct{ Text string }
		Error     struct {
			Name string
			Data struct{ Message string }
		}
	}
	var out ask.Output
	for _, e := range ask.JSONLines[event](stdout) {
		out.Session = cmp.Or(out.Session, e.SessionID)
		switch e.Type {
		case "step_start":
			out.Answer = ""
		case "text":
			out.Answer += e.Part.Text + "\n"
		case "error":
			out.Complaint = cmp.Or(e.Error.Data.Message, e.Error.Name)
		}
	}
	return out
}
