//go:build unix

package soak

import (
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

const (
	asker = "lead"
	// mostOpen is where the asker withdraws its oldest request, well under the limit.
	mostOpen = 100
	// noticeDue is how long after a worker's death its asker must have been told.
	noticeDue = 21 * time.Second
)

var workers = []string{"mason", "plumber"}

// A job is a request whose send reported success.
type job struct {
	id string
	// withdrawn is set once the asker has tried that, and withdrawnSurely once that reported success.
	withdrawn, withdrawnSurely bool
	// heard holds what the asker got about it, in order and each id once.
	heard []mesh.Message
}

func (j *job) isAnswered() bool {
	return slices.ContainsFunc(j.heard, func(m mesh.Message) bool { return m.Notice == "" })
}

// checkJobs holds the requests against promise 8, once all workers are dead.
func (v *verdict) checkJobs(jobs []*job, stillOpen []string) {
	for _, j := range jobs {
		closed := j.isAnswered() || j.withdrawnSurely
		isOpen := slices.Contains(stillOpen, j.id)
		switch {
		case isOpen && len(j.heard) == 0:
			v.add(silent, "%s", j.id)
		case isOpen && closed, !isOpen && !closed && !j.withdrawn:
			v.add(misjudged, "%s, open: %v", j.id, isOpen)
		}
		for i, m := range j.heard {
			needless := func(earlier mesh.Message) bool { return earlier.Notice == "" || earlier.Notice == m.Notice }
			if m.Notice != "" && slices.ContainsFunc(j.heard[:i], needless) {
				v.add(needlessNotice, "%s for %s", m.Notice, j.id)
			}
		}
	}
}

// agentCall makes one call, and reports false once the server is dead.
type agentCall func(tool string, args testenv.Args) (testenv.Result, bool)

// live starts a server that is exposed to the attacks, and runs step as the named agent until one of the two is over.
func (s *soak) live(name string, step func(agentCall) bool) {
	server := s.env.Start(testenv.Peer{Protocol: testenv.Stateless}, s.env.Program(s.binary, "mcp"))
	withdraw := s.expose(server.Cmd.Process)
	defer server.Kill() // so that the last worker dies as the others did
	defer withdraw()
	call := func(tool string, args testenv.Args) (testenv.Result, bool) {
		response, alive := server.Begin(tool, args).Answer()
		if !alive {
			return testenv.Result{}, false
		}
		result, err := response.ToolResult()
		if err != nil || result.IsError {
			s.complain("%s's %s: %v %s", name, tool, err, result.Text)
		}
		s.hear(name, result)
		return result, true
	}
	_, alive := call("join", testenv.Args{"name": name})
	for alive && !s.isOver() {
		alive = step(call)
	}
}

// hear notes the mail in a result: the asker's under its jobs, and a worker's on its list.
func (s *soak) hear(name string, result testenv.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range result.Messages {
		switch {
		case name == asker:
			if !slices.ContainsFunc(s.heard[m.ReplyTo], func(earlier mesh.Message) bool { return earlier.ID == m.ID }) {
				s.heard[m.ReplyTo] = append(s.heard[m.ReplyTo], m.Message)
			}
		case m.ExpectReply:
			s.todo[name] = append(s.todo[name], m.ID)
		}
	}
}

// ask makes one request, and withdraws the oldest if too many are open.
func (s *soak) ask(call agentCall) bool {
	var to string
	var open []*job
	s.locked(func() {
		to = workers[len(s.jobs)%len(workers)]
		for _, j := range s.jobs {
			j.heard = s.heard[j.id]
			if !j.isAnswered() && !j.withdrawnSurely {
				open = append(open, j)
			}
		}
	})
	if len(open) >= mostOpen {
		open[0].withdrawn = true
		_, alive := call("ack", testenv.Args{"ids": []string{open[0].id}})
		open[0].withdrawnSurely = alive
		return alive
	}
	sent, alive := call("send", testenv.Args{"to": to, "text": "a job", "expect_reply": true, "create": true})
	if sent.ID != "" {
		s.locked(func() { s.jobs = append(s.jobs, &job{id: sent.ID}) })
	}
	time.Sleep(50 * time.Millisecond)
	return alive
}

// work answers two jobs in three, and stays silent on the rest.
func (s *soak) work(name string, call agentCall) bool {
	var id string
	s.locked(func() {
		if len(s.todo[name]) > 0 {
			id = s.todo[name][0]
			s.todo[name] = s.todo[name][1:]
		}
	})
	if id == "" {
		_, alive := call("messages", testenv.Args{"wait": 0.2})
		return alive
	}
	if crc32.ChecksumIEEE([]byte(id))%3 == 0 {
		return true
	}
	_, alive := call("send", testenv.Args{"to": asker, "text": "Done.", "reply_to": id})
	return alive
}

// settleJobs waits until the notices are due, has the asker fetch them, and returns the ids that earshot lists as open.
func (s *soak) settleJobs(t *testing.T) (stillOpen []string) {
	time.Sleep(noticeDue)
	run := func(args ...string) []byte {
		out, err := s.env.Program(s.binary, append(args, "--json")...).Output()
		testenv.Must(t, err)
		return out
	}
	s.hear(asker, printedMail(run("messages", "--as", asker)))
	notices := 0
	for _, j := range s.jobs {
		j.heard = s.heard[j.id]
		if slices.ContainsFunc(j.heard, func(m mesh.Message) bool { return strings.HasPrefix(m.Text, "[earshot]") }) {
			notices++
		}
	}
	var listed struct{ Requests []view.OpenRequest }
	testenv.Must(t, json.Unmarshal(run("requests"), &listed))
	for _, request := range listed.Requests {
		stillOpen = append(stillOpen, request.ID)
	}
	t.Logf("%d requests, of which %d had a notice and %d are still open", len(s.jobs), notices, len(stillOpen))
	return stillOpen
}

func TestTheCheckerKnowsEachBreachOfARequest(t *testing.T) {
	answer, left := mesh.Message{ID: "A"}, mesh.Message{ID: "B", Notice: mail.NoticeLeft}
	open := []string{"J"}
	for _, c := range []struct {
		breach    string
		heard     []mesh.Message
		stillOpen []string
	}{
		{"", []mesh.Message{left}, open},
		{"", []mesh.Message{left, answer}, nil},
		{silent, nil, open},
		{misjudged, nil, nil},
		{misjudged, []mesh.Message{answer}, open},
		{needlessNotice, []mesh.Message{answer, left}, nil},
		{needlessNotice, []mesh.Message{left, left}, open},
	} {
		v := &verdict{breaches: map[string][]string{}}
		v.checkJobs([]*job{{id: "J", heard: c.heard}}, c.stillOpen)
		v.mustBe(t, c.breach)
	}
}
