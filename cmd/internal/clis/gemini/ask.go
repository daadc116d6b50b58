package gemini

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
)

func oneShot(t ask.Turn) (ask.Run, error) {
	r, err := readOnly(t)
	if err != nil {
		return ask.Run{}, err
	}
	r.Stdin = strings.ReplaceAll(t.Prompt, "@", `\@`) // a bare @word pulls in any file that resembles it
	r.Parse = parseAnswer
	format := "json"
	switch {
	case t.Fork:
		transcript, err := transcript(t.Session)
		if err != nil {
			return ask.Run{}, err
		}
		r.Args = append(r.Args, "--session-file", transcript)
		r.DeleteSession = deleteSession
		format = "stream-json" // which names the session at once, so a fork that is stopped can be deleted too
		r.Parse = parseEvents
	case t.Session != "":
		r.Args = append(r.Args, "--resume", t.Session)
	}
	r.Args = append(r.Args, "-o", format)
	return r, nil
}

// transcript finds a session's file, whose name has the time of its start and the first part of its id.
func transcript(session string) (string, error) {
	projects := filepath.Join(configDir(), "tmp")
	found := cli.FilesIn(projects, fmt.Sprintf("*/chats/session-*-%.8s.json*", session))
	if len(found) == 0 {
		return "", fmt.Errorf("%s holds no session %s; it is saved at the first prompt", projects, session)
	}
	return found[len(found)-1], nil
}

// deleteSession spares a second start of Gemini, which takes seconds.
func deleteSession(id string, _ func(...string)) {
	if transcript, err := transcript(id); err == nil {
		_ = os.Remove(transcript) // the answer is good without it
	}
}

func parseAnswer(stdout string) ask.Output {
	var result struct {
		Response string
		Error    struct{ Message string }
		Session  string `json:"session_id"`
	}
	if json.Unmarshal([]byte(stdout), &result) != nil {
		return ask.Output{Answer: stdout}
	}
	return ask.Output{Answer: result.Response, Complaint: result.Error.Message, Session: result.Session}
}

// parseEvents takes the model's words after its last tool call for the answer.
func parseEvents(stdout string) ask.Output {
	type event struct {
		Type, Role, Content string
		Session             string `json:"session_id"`
		Error               struct{ Message string }
	}
	var out ask.Output
	for _, e := range ask.JSONLines[event](stdout) {
		switch {
		case e.Type == "init":
			out.Session = e.Session
		case e.Type == "tool_use":
			out.Answer = ""
		case e.Type == "message" && e.Role == "assistant":
			out.Answer += e.Content
		case e.Type == "result":
			out.Complaint = e.Error.Message
		}
	}
	return out
}
