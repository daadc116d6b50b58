package clis

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func geminiOneShot(t turn) (run, error) {
	r, err := geminiReadOnly(t)
	if err != nil {
		return run{}, err
	}
	r.stdin = strings.ReplaceAll(t.prompt, "@", `\@`) // a bare @word pulls in any file that resembles it
	r.parse = parseGeminiAnswer
	format := "json"
	switch {
	case t.fork:
		transcript, err := geminiTranscript(t.session)
		if err != nil {
			return run{}, err
		}
		r.args = append(r.args, "--session-file", transcript)
		r.deleteSession = deleteGeminiSession
		format = "stream-json" // which names the session at once, so a fork that is stopped can be deleted too
		r.parse = parseGeminiEvents
	case t.session != "":
		r.args = append(r.args, "--resume", t.session)
	}
	r.args = append(r.args, "-o", format)
	return r, nil
}

// geminiTranscript finds a session's file, whose name has the time of its start and the first part of its id.
func geminiTranscript(session string) (string, error) {
	projects := filepath.Join(geminiDir(), "tmp")
	found := filesIn(projects, fmt.Sprintf("*/chats/session-*-%.8s.json*", session))
	if len(found) == 0 {
		return "", fmt.Errorf("%s holds no session %s; it is saved at the first prompt", projects, session)
	}
	return found[len(found)-1], nil
}

// deleteGeminiSession spares a second start of Gemini, which takes seconds.
func deleteGeminiSession(id string, _ func(...string)) {
	if transcript, err := geminiTranscript(id); err == nil {
		_ = os.Remove(transcript) // the answer is good without it
	}
}

func parseGeminiAnswer(stdout string) output {
	var result struct {
		Response string
		Error    struct{ Message string }
		Session  string `json:"session_id"`
	}
	if json.Unmarshal([]byte(stdout), &result) != nil {
		return output{answer: stdout}
	}
	return output{answer: result.Response, complaint: result.Error.Message, session: result.Session}
}

// parseGeminiEvents takes the model's words after its last tool call for the answer.
func parseGeminiEvents(stdout string) output {
	type event struct {
		Type, Role, Content string
		Session             string `json:"session_id"`
		Error               struct{ Message string }
	}
	var out output
	for _, e := range jsonLines[event](stdout) {
		switch {
		case e.Type == "init":
			out.session = e.Session
		case e.Type == "tool_use":
			out.answer = ""
		case e.Type == "message" && e.Role == "assistant":
			out.answer += e.Content
		case e.Type == "result":
			out.complaint = e.Error.Message
		}
	}
	return out
}
