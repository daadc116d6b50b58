//go:build full && linux

package agents

import (
	"regexp"
	"strings"
	"time"
)

// pastReminder is longer than an idle worker is left alone with a request.
const pastReminder = 13 * time.Second

// reminderWords are in a reminder and in no other bell.
const reminderWords = "you have not answered"

// A task is a request whose text, task:KIND:DETAIL, tells the model how to behave.
type task struct{ id, asker, kind, detail string }

var taskPattern = regexp.MustCompile(`"id":"([^"]+)",[^{}]*?"from":"(\w+)",[^{}]*?"text":"task:(\w+):([^"]*)"`)

// lastTask finds the newest task in tool results, whether as mail or under owed.
func lastTask(results string) (task, bool) {
	all := taskPattern.FindAllStringSubmatch(results, -1)
	if len(all) == 0 {
		return task{}, false
	}
	last := all[len(all)-1]
	return task{id: last[1], asker: last[2], kind: last[3], detail: last[4]}, true
}

func (t task) answer() reply {
	return call("send", object{"to": t.asker, "reply_to": t.id, "text": "result:" + t.kind})
}

// playTeam is the model's part as a lead or a worker. It reports whether it has one in this step.
func playTeam(r request) (reply, bool) {
	if next, ok := playLead(r); ok {
		return next, true
	}
	if next, ok := grind(r); ok {
		return next, true
	}
	current, ok := lastTask(r.all(fromTool))
	if !ok {
		return reply{}, false
	}
	news := r.fresh(fromTool)
	_, isNew := lastTask(news)
	switch {
	case current.kind == "limit" && !strings.Contains(r.all(fromTool), `"closed":`) && !strings.Contains(r.fresh(fromUser), bellWords):
		return current.playLimit(), true
	case isNew && strings.Contains(news, `"owed":`), strings.Contains(news, "result:delegated"):
		return current.answer(), true
	case isNew && strings.Contains(r.fresh(fromUser), "an earlier session"): // which was killed before its model had answered
	case isNew:
		return current.begin(r)
	case current.kind == "slow" && strings.Contains(news, `"recipients":`) && !strings.Contains(news, `"closed":`):
		time.Sleep(pastReminder)
		return current.answer(), true
	}
	return reply{}, false
}

// playLead obeys "please assign NAME=KIND:DETAIL NAME=KIND:DETAIL…", one send at a time.
func playLead(r request) (reply, bool) {
	_, list, isLead := strings.Cut(r.all(fromUser), "please assign ")
	if !isLead {
		return reply{}, false
	}
	jobs := regexp.MustCompile(`(\w+)=(\w+:\S*)`).FindAllStringSubmatch(list, -1)
	sent := strings.Count(r.all(fromTool), `"recipients":`)
	if sent >= len(jobs) {
		return reply{}, false
	}
	return call("send", object{"to": jobs[sent][1], "text": "task:" + jobs[sent][2], "expect_reply": true}), true
}

// begin is a worker's first step. With any other kind of task it ends its turn, and sends nothing.
func (t task) begin(r request) (reply, bool) {
	switch t.kind {
	case "quick":
		return t.answer(), true
	case "slow":
		return call("send", object{"to": t.asker, "reply_to": t.id, "text": "on it", "quiet": true}), true
	case "pass":
		return call("send", object{"to": t.detail, "text": "please do this for me", "expect_reply": true}), true
	case "late":
		next := touch(r, t.detail)
		next.held = true
		return next, true
	case "touch":
		return touch(r, t.detail), true
	case "chore":
		next := programs[r.cli].shell("touch begun; sh chore.sh " + t.detail)
		if r.cli == "codex" {
			next.args["yield_time_ms"] = 60000
		}
		return next, true
	case "endless":
		return reply{text: "worked", held: true}, !strings.Contains(r.fresh(fromUser), bellWords)
	case "fail": // which leaves the task unanswered, so the next bell's turn shows it again
		return reply{failed: true}, !strings.Contains(r.fresh(fromUser), bellWords)
	}
	return reply{}, false
}
