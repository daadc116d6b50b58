package board

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

func snapshotOf(agents []view.Agent, mail ...view.Entry) *snapshot {
	return newSnapshot(sources{
		agents: agents,
		needs:  view.Needs{Mail: mail},
		owedBy: func(*view.Agent) []view.OpenRequest { return nil },
		now:    time.Now(),
	})
}

func newModel(now *snapshot, width, height int) *model {
	m := &model{Board: new(Board), printer: new(render.Printer)}
	m.take(now)
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return m
}

func letterFrom(name, text string) view.Entry {
	return view.Entry{Message: mesh.Message{ID: name + text, From: name, Text: text, Time: time.Now()}}
}

func TestTheBoardFitsAnyTerminalAndKeepsTextInert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"short", "\x1b[2J\u202e\r", strings.Repeat("語 word\n", 40), strings.Repeat("x", 300)})
		var agents []view.Agent
		var mail []view.Entry
		for i := range rapid.IntRange(0, 20).Draw(t, "agents") {
			name := fmt.Sprint(strings.Repeat("名", i), i)
			agents = append(agents, view.Agent{Name: name, Online: i%4 > 0, About: text.Draw(t, "about"), Branch: text.Draw(t, "branch")})
			if rapid.Bool().Draw(t, "wrote") {
				mail = append(mail, letterFrom(name, text.Draw(t, "text")))
			}
		}
		width, height := rapid.IntRange(20, 120).Draw(t, "width"), rapid.IntRange(0, 30).Draw(t, "height")
		m := newModel(snapshotOf(agents, mail...), width, height)
		codes := []rune{tea.KeyDown, tea.KeyDown, tea.KeyUp, tea.KeyPgDown, tea.KeyPgUp, tea.KeyEnter, tea.KeyEscape}
		for _, code := range rapid.SliceOfN(rapid.SampledFrom(codes), 1, 30).Draw(t, "keys") {
			m.Update(tea.KeyPressMsg{Code: code})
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
	if want := (choice{agent: "bob", letter: question.ID}); m.writing != want || !strings.Contains(m.View().Content, "bob ›") {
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
