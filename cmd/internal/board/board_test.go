package board

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/mail"
	"earshot/mesh/view"
)

func sourcesOf(agents []view.Agent, needs view.Needs, work map[string]jobs, recent ...view.Entry) sources {
	return sources{agents: agents, needs: needs, recent: recent, jobsOf: func(a *view.Agent) jobs { return work[a.Name] }, now: time.Now()}
}

func snapshotOf(agents []view.Agent, mail ...view.Entry) *snapshot {
	return newSnapshot(sourcesOf(agents, view.Needs{Mail: mail}, nil))
}

// newModel returns a model whose commands nobody runs.
func newModel(now *snapshot, width, height int) *model {
	m := &model{Board: new(Board), ctx: context.Background(), printer: new(render.Printer)}
	m.take(now)
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return m
}

func stallOf(asker, recipient, text string) view.Stall {
	return view.Stall{ID: "stall of " + asker, Asker: asker, Since: time.Now(), Text: text, Waits: []view.Wait{{Part: mail.Part{Recipient: recipient}}}}
}

func letterFrom(name, text string) view.Entry {
	return view.Entry{Message: mesh.Message{ID: name + text, From: name, Text: text, Time: time.Now()}}
}

func TestTheBoardFitsAnyTerminalAndKeepsTextInert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"short", "\x1b[2J\u202e\r", strings.Repeat("語 word\n", 40), strings.Repeat("x", 300)})
		var agents []view.Agent
		var needs view.Needs
		work := map[string]jobs{}
		for i := range rapid.IntRange(0, 20).Draw(t, "agents") {
			name := fmt.Sprint(strings.Repeat("名", i), i)
			agents = append(agents, view.Agent{Name: name, Online: i%4 > 0, About: text.Draw(t, "about"), Branch: text.Draw(t, "branch")})
			if rapid.Bool().Draw(t, "wrote") {
				needs.Mail = append(needs.Mail, letterFrom(name, text.Draw(t, "text")))
			}
			if i%5 == 1 {
				work[name] = jobs{owed: []view.OpenRequest{{From: name, Text: text.Draw(t, "job")}}}
				needs.Stalls = append(needs.Stalls, stallOf(name, name, text.Draw(t, "stall")))
			}
		}
		width, height := rapid.IntRange(20, 200).Draw(t, "width"), rapid.IntRange(0, 30).Draw(t, "height")
		m := newModel(newSnapshot(sourcesOf(agents, needs, work)), width, height)
		codes := []rune{tea.KeyDown, tea.KeyDown, tea.KeyUp, tea.KeyPgDown, tea.KeyPgUp, tea.KeyEnter, tea.KeyEscape, 'r', '?'}
		for _, code := range rapid.SliceOfN(rapid.SampledFrom(codes), 1, 30).Draw(t, "keys") {
			m.Update(tea.KeyPressMsg{Code: code})
			m.peek.screen = &agentScreen{text: text.Draw(t, "screen")}
			if rapid.Bool().Draw(t, "blocked") {
				m.peek.dialogs = &dialogList{open: []control.Dialog{command(control.Inert(m.peek.screen.text))}}
				m.pickDialog()
			}
			screen := m.View().Content
			rows := strings.Split(screen, "\n")
			if len(rows) > max(height, 2) || strings.ContainsAny(screen, "\x1b\u202e\r") {
				t.Fatalf("%d rows: %q", len(rows), screen)
			}
			for _, row := range rows {
				if render.Width(row) > width {
					t.Fatalf("too wide: %q", row)
				}
			}
		}
	})
}

func TestAnAnswerKeepsItsAddresseeWhenAnotherComesFirst(t *testing.T) {
	agents := []view.Agent{{Name: "ann", Online: true}, {Name: "bob", Online: true}}
	question := letterFrom("bob", "may I?")
	m := newModel(snapshotOf(agents, question), 80, 24)
	m.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	m.Update(snapshotOf(agents, question, letterFrom("ann", "and I?")))
	if m.writing.letter != question.ID || !strings.Contains(m.View().Content, "answers: may I?\n  bob ›") {
		t.Errorf("the line is for %+v:\n%s", m.writing, m.View().Content)
	}
}

func TestALongLetterCanBeReadToItsEnd(t *testing.T) {
	m := newModel(snapshotOf(nil, letterFrom("script", strings.Repeat("row\n", 60)+"the end")), 80, 24)
	for range 20 {
		m.Update(tea.KeyPressMsg{Code: tea.KeyPgDown})
	}
	if screen := m.View().Content; !strings.Contains(screen, "the end") {
		t.Error(screen)
	}
}

func TestARequestAnswersNothingAndItsOutcomeGoes(t *testing.T) {
	play(t, func(s *stage) {
		s.send(snapshotOf(blocked("ann"), letterFrom("ann", "may I?")))
		s.press('r', 'g', 'o')
		s.shows("◆ request ann › go")
		s.press(tea.KeyEnter)
		if len(s.sent) != 1 || s.sent[0] != (mesh.Draft{To: "ann", Text: "go", ExpectReply: true}) {
			s.Errorf("sent %+v", s.sent)
		}
		s.shows("ann owes you an answer.")
		s.pass(10 * time.Second)
		s.lacks("owes you an answer")
	})
}

func TestEachWayOfStoppingIsNamedWholeInEightyColumns(t *testing.T) {
	play(t, func(s *stage) {
		ago := time.Now().Add(-5 * time.Minute)
		reset := time.Now().Add(time.Hour)
		newcomer := view.Agent{Name: "newcomer", IsStarting: true, NotUp: true, Activity: mesh.Blocked, ActivitySince: ago}
		limited := view.Agent{Name: "backend", Online: true, Activity: mesh.Limited, LimitedUntil: reset, Owes: 1}
		agents := []view.Agent{
			newcomer, limited,
			{Name: "lead", Online: true, Held: "paused", Owes: 1, CLI: "claude", Project: "project", Branch: "a-long-branch"},
			{Name: "slow", Online: true, Activity: mesh.Working, Owes: 1},
			{Name: "dead", Owes: 1},
			{Name: "tester", Online: true},
			{Name: "script", Unread: 1, LastSeen: ago},
		}
		owes := func(asker string, overdue bool) jobs {
			return jobs{owed: []view.OpenRequest{{From: asker, Time: ago, Overdue: overdue, Text: "page\nthe orders"}}}
		}
		notice := letterFrom("lead", "[earshot] lead stopped. The request stays open until it is answered.")
		notice.Notice = mail.NoticeIdle
		s.send(newSnapshot(sourcesOf(agents,
			view.Needs{Mail: []view.Entry{notice}, Blocked: []view.Agent{newcomer}, Limited: []view.Agent{limited}, Stalls: []view.Stall{stallOf("lead", "dead", "lead waits for dead, which has quit.")}},
			map[string]jobs{"backend": owes("lead", false), "lead": owes("human", false), "slow": owes("lead", true), "dead": owes("lead", false),
				"tester": {failure: &mesh.Message{Time: ago, Text: "no staging"}}})))
		s.shows("▲ not up 5m", "limited until "+render.Clock(reset, "15:04"), "◆ owes lead 5m", "page the orders", "▲ gave no answer 0s  bell off  ◆ owes you 5m",
			"◆ overdue for lead 5m", "▲ stalled 0s", "lead waits for dead, which has quit.", "✗ job failed 5m", "no staging", "! lead stopped.")
		for _, text := range []string{"wrote you", "script", "stays open", "project:", "o…"} {
			s.lacks(text)
		}
		banner := s.model.now.banner
		if banner.Alert != "▲ 4 need you: newcomer (not up), lead, dead (stalled), backend (limited)" || banner.Pending != "◆ 4 owed, 1 overdue" {
			s.Errorf("the status line has %+v", banner)
		}
	})
}

func TestAWithdrawalOffersTheRequestThatIsChosenFirst(t *testing.T) {
	play(t, func(s *stage) {
		question := letterFrom("ann", "may I?")
		question.OwedBy = []string{mesh.Human}
		stall := stallOf("lead", "ann", "lead waits for ann.")
		owed := []view.OpenRequest{{ID: stall.ID, From: "lead", Text: "the stalled job"}, {ID: "read", From: "human", Read: true, Text: "the present job"}}
		needs := view.Needs{Mail: []view.Entry{question}, Stalls: []view.Stall{stall}}
		s.send(newSnapshot(sourcesOf(blocked("ann"), needs, map[string]jobs{"ann": {owed: owed}})))
		offers := func(whose, text string) {
			s.Helper()
			s.shows("Withdraw "+whose+" request", "owe it?\n  ┃ "+text)
		}
		s.press('w')
		offers("your", "the present job")
		s.press(tea.KeyUp)
		offers("ann's", "may I?")
		s.press(tea.KeyEscape, tea.KeyDown, 'w')
		offers("lead's", "the stalled job")
		s.press(tea.KeyEscape, tea.KeyDown, 'w')
		offers("ann's", "may I?")
		s.lacks("another")
	})
}
