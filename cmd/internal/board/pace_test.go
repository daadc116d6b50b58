package board

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/control"
	"earshot/mesh"
	"earshot/mesh/view"
)

func TestADialogThatWasReadIsAllowedWithEnterAndYAtAnOrdinaryPace(t *testing.T) {
	play(t, func(s *stage) {
		s.ask("ann", command("one"))
		s.pass(3 * time.Second)
		s.hit(tea.KeyEnter)
		s.pass(300 * time.Millisecond)
		s.press('y')
		s.answered("allow one")
	})
}

func TestAKeyThatDoesNotCountIsToldWhatWould(t *testing.T) {
	play(t, func(s *stage) {
		long := command(strings.Repeat("echo\n", 40))
		long.ID = "long"
		s.chooseDialog(command("one"), command("two"), long)
		s.hit('y')
		s.pass(950 * time.Millisecond)
		s.shows("┃ two", "Allowed ann's Bash once. The dialog above is another.")
		s.press('y')
		s.shows("may be held. Wait a second")
		s.press('y')
		s.answered("allow one", "allow two")
		s.hit(tea.KeyEnd, 'y')
		s.shows("only just been shown")
		s.lacks("PgDn")
	})
}

func TestPagingShowsEveryRowAndAJumpSaysThatItDidNot(t *testing.T) {
	var lines []string
	for i := range 50 {
		lines = append(lines, fmt.Sprintf("echo %d;", i))
	}
	for _, height := range []int{10, 13, 24} {
		play(t, func(s *stage) {
			s.resize(80, height)
			s.chooseDialog(command(strings.Join(lines, "\n")))
			s.press(tea.KeyEnd)
			s.shows("you have not seen them all")
			s.press(tea.KeyHome)
			shown := s.screen
			for strings.Contains(s.screen, "more rows: PgDn") {
				s.hit(tea.KeyPgDown)
				shown += s.screen
			}
			s.shows("more rows: PgUp")
			for _, line := range lines {
				if !strings.Contains(shown, line) {
					s.Errorf("%q was not shown in %d rows", line, height)
				}
			}
		})
	}
}

func TestOneKeyGoesRoundTheAgentsThatAreOnADialog(t *testing.T) {
	play(t, func(s *stage) {
		agents := append(blocked("ann", "bob"), view.Agent{Name: "cy", Online: true, Activity: mesh.Working})
		s.send(snapshotOf(agents))
		s.ask("ann", command("ann's"))
		s.ask("bob", command("bob's"))
		s.press('d')
		s.shows("┃ ann's", "y allow once", "d next dialog")
		s.hit('d')
		s.pass(readingTime - time.Millisecond)
		s.press('y')
		s.shows("┃ bob's")
		s.answered()
		s.press(tea.KeyDown)
		s.shows("❯ cy", "d next dialog")
		s.press('d', 'y')
		s.answered("allow ann's")

		s.send(snapshotOf(blocked("ann")))
		s.press('d')
		s.shows("No other agent is on a dialog.")
		s.lacks("d next")
	})
}

func TestANewDialogIsInTheHeadlineAndBehindTheOlderOnes(t *testing.T) {
	play(t, func(s *stage) {
		agents := blocked("ann", "bob")
		agents[0].ActivitySince = time.Now()
		agents[1].ActivitySince = time.Now().Add(-time.Minute)
		s.send(snapshotOf(agents))
		s.shows("2 are on a dialog", "❯ bob")
		s.send(newSnapshot(sourcesOf(agents, view.Needs{Blocked: agents[1:]}, nil)))
		s.shows("1 needs you: bob  ann is on a dialog")
	})
}

func TestTheKeysSayWhatAQuestionOrAPlanTakes(t *testing.T) {
	play(t, func(s *stage) {
		choices := []control.Choice{{Label: "Red"}, {Label: "Blue"}}
		question := control.Dialog{ID: "q", Kind: control.KindQuestion, Questions: []control.Question{{Choices: choices, Multiple: true}, {Choices: choices}}}
		s.chooseDialog(question, control.Dialog{ID: "p", Kind: control.KindPlan, Tool: "ExitPlanMode", Content: "Paint."})
		s.shows("1-2 choose one or more")
		s.press('1')
		s.shows("Enter next question")
		s.press(tea.KeyEnter, '1')
		s.shows("Enter send")
		s.press(tea.KeyEnter)
		s.shows("y approve")
		s.press('y')
		s.shows("Approved ann's plan.")
	})
}

func TestAWiderScreenLosesItsPaddingBeforeItsWords(t *testing.T) {
	play(t, func(s *stage) {
		s.with(func() { s.screens["ann"] = "    esc interrupt" + strings.Repeat(" ", 90) + "2 warnings" })
		s.pass(4 * time.Second)
		s.shows("│     esc interrupt ", " 2 warnings\n")
	})
}
