package clis

import "cmp"

func (f openCodeFamily) oneShot(t turn) (run, error) {
	r, err := f.readOnly(t)
	if err != nil {
		return run{}, err
	}
	r.stdin = t.prompt
	if t.keep || t.fork {
		r.args = append(r.args, "--format", "json")
		r.parse = parseOpenCodeEvents
	}
	if t.session != "" {
		r.args = append(r.args, "--session", t.session)
	}
	if t.fork {
		r.args = append(r.args, "--fork")
		r.deleteSession = func(id string, runCLI func(...string)) { runCLI("session", "delete", "--pure", id) }
	}
	return r, nil
}

// parseOpenCodeEvents takes the words of the model's last step for the answer.
func parseOpenCodeEvents(stdout string) output {
	type event struct {
		Type      string
		SessionID string
		Part      struct{ Text string }
		Error     struct {
			Name string
			Data struct{ Message string }
		}
	}
	var out output
	for _, e := range jsonLines[event](stdout) {
		out.session = cmp.Or(out.session, e.SessionID)
		switch e.Type {
		case "step_start":
			out.answer = ""
		case "text":
			out.answer += e.Part.Text + "\n"
		case "error":
			out.complaint = cmp.Or(e.Error.Data.Message, e.Error.Name)
		}
	}
	return out
}
