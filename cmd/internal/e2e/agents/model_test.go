//go:build full && linux

package agents

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

type role int

const (
	fromSystem role = iota
	fromUser
	fromModel
	fromTool
)

type entry struct {
	role role
	text string
}

// A request is a conversation as a CLI showed it to the model.
type request struct {
	cli     string
	label   string // from a "seat-LABEL" in a prompt
	time    time.Time
	tools   string
	entries []entry
	replied reply
}

// fresh returns what the model has not answered yet.
func (r request) fresh(role role) (text string) {
	for _, e := range slices.Backward(r.entries) {
		if e.role == fromModel {
			break
		}
		if e.role == role {
			text = e.text + "\n" + text
		}
	}
	return text
}

func (r request) all(role role) (text string) {
	for _, e := range r.entries {
		if e.role == role {
			text += e.text + "\n"
		}
	}
	return text
}

// bellWords are in every bell and in nothing else that a user's turn holds.
const bellWords = "Automatic notice, not from the user"

type reply struct {
	text      string
	tool      string
	earshot   bool   // the tool is earshot's
	namespace string // of another tool of Codex
	args      object
	id        string // of the call, if the model chooses it, as some of the chat protocol do
	whole     bool   // not streamed
	held      bool   // until the test releases it
	failed    bool   // an API error
	// limitedUntil is the reset of a usage limit.
	limitedUntil time.Time
	// beside are further calls in the same answer, in every protocol but Gemini's.
	beside []reply
	// then is the call that follows a cued one's result.
	then *reply
}

func call(tool string, args object) reply { return reply{tool: tool, earshot: true, args: args} }

// cues has the replies of [cue].
var cues sync.Map

// cue returns a prompt that the model answers with these calls.
func cue(first reply, beside ...reply) string {
	first.beside = beside
	key := rand.Text()[:8]
	cues.Store(key, first)
	return "please play " + key
}

// nextCued returns the call that is due after the first result of a cue, if there is one.
func nextCued(r request) *reply {
	results := 0
	for _, e := range slices.Backward(r.entries) {
		if e.role == fromTool {
			results++
		}
		key := regexp.MustCompile(`please play (\w+)`).FindStringSubmatch(e.text)
		if e.role == fromUser && key != nil && results == 1 {
			cued, _ := cues.Load(key[1])
			return cued.(reply).then
		}
		if results > 1 || e.role == fromUser && key != nil {
			break
		}
	}
	return nil
}

// A model plays every CLI's model, and records what it is shown. It obeys a few
// prompts, fetches mail on a bell, and obeys two kinds of mail: see respond.
type model struct {
	mu       sync.Mutex
	requests []request
	release  chan struct{} // ends one "please work"
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(protocols, func(p protocol) bool { return strings.Contains(r.URL.Path, p.path) })
	if i < 0 || strings.Contains(r.URL.Path, "count_tokens") {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	var offer struct{ Tools json.RawMessage }
	_ = json.Unmarshal(body, &offer)
	seen := request{cli: protocols[i].cli, time: time.Now(), tools: string(offer.Tools), entries: protocols[i].read(body)}
	if seen.cli == "" {
		seen.cli = strings.Split(r.URL.Path, "/")[1]
	}
	if match := regexp.MustCompile(`seat-(\w+)`).FindStringSubmatch(seen.all(fromUser)); match != nil {
		seen.label = match[1]
	}
	answer := reply{text: "A title"} // what requests without tools are for
	if isCodexsReview(seen, body) {
		answer = reply{text: `{"outcome": "allow"}`}
	} else if len(seen.tools) > len("[{}]") && !isGroksAside(seen) {
		answer = respond(seen)
		seen.replied = answer
		m.mu.Lock()
		m.requests = append(m.requests, seen)
		m.mu.Unlock()
	}
	if answer.failed {
		http.Error(w, `{"error": {"code": 400, "type": "invalid_request_error", "message": "scripted failure"}}`, http.StatusBadRequest)
		return
	}
	if !answer.limitedUntil.IsZero() {
		refuseUntil(w, seen.cli, answer.limitedUntil)
		return
	}
	if answer.held {
		select {
		case <-m.release:
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	answer.whole = strings.HasSuffix(r.URL.Path, ":generateContent")
	if answer.whole {
		w.Header().Set("Content-Type", "application/json")
	}
	if inItsForm := programs[seen.cli].earshot; answer.earshot && inItsForm != nil {
		answer = inItsForm(answer)
	}
	protocols[i].write(w, answer)
}

// isCodexsReview tells the request in which a model decides on an approval.
func isCodexsReview(r request, body []byte) bool {
	return r.cli == "codex" && strings.Contains(string(body), `"risk_level"`)
}

// isGroksAside tells its requests for a title and for a summary, which offer tools too.
func isGroksAside(r request) bool {
	return r.cli == "grok" && (!strings.Contains(r.tools, "read_file") || strings.Contains(r.fresh(fromUser), "ultra-short dashboard line"))
}

func respond(r request) reply {
	if part, ok := playTeam(r); ok {
		return part
	}
	if attempt, ok := nextAttempt(r); ok {
		return attempt
	}
	if next := nextCued(r); next != nil {
		return *next
	}
	var words []string
	says := func(role role, pattern string) bool {
		words = regexp.MustCompile(pattern).FindStringSubmatch(r.fresh(role))
		return words != nil
	}
	switch {
	case says(fromTool, `job:(\w+):(\w+)`): // job:WHO:TOKEN asks for an answer
		return call("send", object{"to": words[1], "text": "result:" + words[2]})
	case says(fromTool, `relay:(\w+),([\w,]+):(x+)`): // relay:NEXT,OTHERS:x goes round for ever
		return call("send", object{"to": words[1], "text": fmt.Sprintf("relay:%s,%s:%sx", words[2], words[1], words[3])})
	case says(fromTool, `No such tool: xd://mcp__earshot_(agents|health)`): // Oh My Pi's one-shot run does not wait for its servers
		time.Sleep(time.Second)
		return call(words[1], object{})
	case says(fromUser, `please use the other server`), says(fromTool, `No such tool: xd://mcp__other_send`):
		time.Sleep(time.Second)
		return tool("write", "content", "path", "xd://mcp__other_send")(`{"to": "human", "text": "hello"}`)
	case says(fromUser, bellWords+`.* from bore \(`): // a bell for bore's mail alone is ignored
	case says(fromUser, bellWords), says(fromTool, bellWords): // Gemini adds a hook's words to the result
		return call("messages", object{"limit": 100})
	case says(fromUser, `please play (\w+)`):
		cued, _ := cues.Load(words[1])
		return cued.(reply)
	case says(fromUser, `please join as (\w+)`):
		return call("join", object{"name": words[1]})
	case says(fromUser, `please call (\w+) *(\{.*\})?`):
		args := object{}
		_ = json.Unmarshal([]byte(words[2]), &args)
		return call(words[1], args)
	case says(fromUser, `please use (\w+) (\{.*\})`):
		args := object{}
		_ = json.Unmarshal([]byte(words[2]), &args)
		return reply{tool: words[1], args: args}
	case says(fromUser, `please hand (\w+) a job from (\w+)`):
		return call("send", object{"to": words[1], "text": "job:" + words[2] + ":logo"})
	case says(fromUser, `please touch (/[\w/]+)`):
		return touch(r, words[1])
	case says(fromUser, `please touch two files`):
		first := touch(r, "first")
		first.beside = []reply{touch(r, "second")}
		return first
	case says(fromUser, `please do a chore`):
		return programs[r.cli].shell("touch begun; sh chore.sh chore")
	case says(fromUser, `please write (/[\w/]+)`):
		return write(r, words[1])
	case says(fromUser, `please make a worktree`):
		return reply{tool: "enter_worktree", args: object{"name": "made"}}
	case says(fromUser, `please delegate`):
		if r.cli == "codex" {
			return reply{tool: "spawn_agent", namespace: "multi_agent_v1", args: object{"message": "seat-sub please call health"}}
		}
		return reply{tool: "task", args: object{"description": "Look", "prompt": "look around", "subagent_type": "explore"}}
	case says(fromUser, `please work`):
		return reply{text: "worked", held: true}
	case says(fromTool, `please run in the background`):
		return reply{tool: "Bash", args: object{"command": "sleep 20", "run_in_background": true}}
	case callsLeft(r) > 0:
		return call("history", object{"limit": callsLeft(r)})
	case says(fromTool, `reach your limit`):
		return reply{limitedUntil: time.Now().Add(time.Hour)}
	case says(fromUser, `please fail`):
		return reply{failed: true}
	case strings.Contains(r.all(fromUser), "please take six steps") && stepsIn(r) < 6:
		return step(r, stepsIn(r)+1)
	case r.cli == "cline" && strings.Contains(r.tools, `"name":"submit_and_exit"`): // nothing else ends its one-shot run
		return reply{tool: "submit_and_exit", args: object{"summary": "It is finished.", "verified": true}}
	}
	return reply{text: fmt.Sprintf("finished-%d", time.Now().UnixMicro())}
}

func stepsIn(r request) (steps int) {
	for strings.Contains(r.all(fromModel), fmt.Sprintf("step-%d-", steps+1)) {
		steps++
	}
	return steps
}

// step calls one of the CLI's own tools that needs no approval. The second step is held.
func step(r request, number int) reply {
	next := programs[r.cli].step(fmt.Sprintf("step-%d-", number))
	next.held = number == 2
	return next
}

// touch runs a shell command that needs the user's approval.
func touch(r request, path string) reply { return programs[r.cli].shell("touch " + path) }

// write makes a file in the CLI's ordinary way.
func write(r request, path string) reply { return programs[r.cli].write(path) }

// seen returns the requests so far that match.
func (m *model) seen(match func(request) bool) []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r request) bool { return !match(r) })
}
