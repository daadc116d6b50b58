package board

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/control"
	"earshot/mesh"
	"earshot/mesh/view"
)

const moment = 250 * time.Millisecond

func TestADialogIsShownWithinASecondAndOneKeyAllowsIt(t *testing.T) {
	play(t, func(s *stage) {
		s.press(tea.KeyUp)
		s.shows("Only its own terminal can answer")
		d := command("make test")
		d.Details = []string{"description: checks it"}
		d.OnAllow = "It also ends plan mode."
		s.ask("ann", d)
		s.pass(moment)
		s.shows("ann wants to run a command", "Bash in /shop", "┃ make test", "description: checks it", "y: It also ends plan mode.", "y allow once")
		s.resize(140, 24)
		s.lacks("i interrupt") // which is refused on a dialog
		s.pass(readingTime)
		s.press('y')
		s.answered("allow make test")
		s.shows("Allowed ann's Bash once.")
		s.lacks("make test")
	})
}

func TestARefusalIsSentWithEnterAndMayHaveAReason(t *testing.T) {
	play(t, func(s *stage) {
		first := command("first")
		first.OnRefuse = "It refuses all its dialogs."
		s.chooseDialog(first, command("second"))
		s.press('n', tea.KeyEscape, 'n')
		s.shows("refuse ann ›", "\n  It refuses all its dialogs.")
		s.answered()
		s.hit([]rune("try yarn")...)
		s.press(tea.KeyEnter, 'n', tea.KeyEnter)
		s.answered("refuse first try yarn", "refuse second")
	})
}

func TestQuestionsTakeChoicesOrWords(t *testing.T) {
	play(t, func(s *stage) {
		choices := []control.Choice{{Label: "Red", Description: "warm"}, {Label: "Blue"}, {Label: "Green"}}
		s.chooseDialog(control.Dialog{ID: "q", Kind: control.KindQuestion, Questions: []control.Question{
			{Text: "Which one?", Choices: choices}, {Text: "Which others?", Choices: choices, Multiple: true, OnlyChoices: true}, {Text: "How many?", Choices: choices},
		}})
		s.shows("question 1 of 3", "Which one?", "1 Red: warm")
		s.press('y', '2')
		s.shows("chooses: Blue")
		s.hit(tea.KeyEnter, '1', tea.KeyEnter) // the second question has not been read
		s.pass(time.Second)
		s.shows("Which others?")
		s.press(tea.KeyEnter, 'x', tea.KeyEnter)
		s.shows("Type the choices' numbers, as in 1 3.")
		s.press(tea.KeyBackspace, '1', ',', '3', tea.KeyEnter, '1', '2')
		s.shows("in your own words")
		s.answered()
		s.press(tea.KeyEnter)
		s.answered("allow q [{[1] } {[0 2] } {[] 12}]")
	})
}

func TestNoAnswerLandsOnADialogThatWasNotSeen(t *testing.T) {
	long := command(strings.Repeat("echo harmless\n", 40) + "rm -rf ~")
	long.ID = "long"
	for name, test := range map[string]func(*stage){
		"a row that the person did not choose": func(s *stage) {
			s.ask("ann", command("one"))
			s.pass(time.Minute)
			s.press('y', 'n')
			s.shows("┃ one", "choose its row first")
			s.hit(tea.KeyEnter, 'y')
			s.pass(time.Second)
			s.answered()
			s.press('y')
			s.answered("allow one")
		},
		"the next one opens under the finger": func(s *stage) {
			s.chooseDialog(command("one"))
			s.ask("ann", command("two"))
			s.pass(readingTime - time.Millisecond)
			s.press('y')
			s.shows("┃ two", "only just been shown")
			s.answered()
		},
		"it changes as the key is pressed": func(s *stage) {
			s.chooseDialog(command("one"))
			s.ask("ann", command("two"))
			s.press('y')
			s.shows("┃ two", "closed or changed")
			s.answered()
		},
		"a key that is held, with any delay and at any rate": func(s *stage) {
			for _, repeat := range [][2]time.Duration{{250, 30}, {660, 40}, {900, 500}} {
				s.answers = nil
				s.ask("ann", command("one"), command("two"))
				s.press(tea.KeyDown, tea.KeyUp)
				s.hit('y')
				s.pass(repeat[0] * time.Millisecond)
				for range 50 {
					s.hit('y')
					s.pass(repeat[1] * time.Millisecond)
				}
				s.pass(time.Second)
				s.answered("allow one")
			}
		},
		"a key that is pasted, or part of a word": func(s *stage) {
			s.chooseDialog(command("one"))
			s.send(tea.PasteMsg{Content: "y"})
			s.pass(2 * time.Second)
			for _, text := range []string{"yes", "y\r", "say", "ok y", "any\r", "hi"} {
				for _, gap := range []time.Duration{0, 150 * time.Millisecond} {
					for _, key := range text {
						s.hit(key)
						s.pass(gap / time.Duration(1+strings.Count(text, " ")*2))
					}
					s.pass(2 * time.Second)
					s.model.endWriting()
				}
			}
			s.answered()
			if s.interrupted != nil {
				s.Error("a word has interrupted", s.interrupted)
			}
		},
		"two at once": func(s *stage) {
			s.chooseDialog(command("one"), command("two"))
			s.shows("dialog 1 of 2")
			s.lacks("┃ two")
			s.hit(tea.KeyRight)
			s.press('y')
			s.answered()
			s.ask("ann", command("zero"), command("one"), command("two"))
			s.pass(time.Second)
			s.shows("dialog 3 of 3", "┃ two")
			s.press('y')
			s.answered("allow two")
		},
		"two boards": func(s *stage) {
			other := newStage(s.T, s.team)
			s.chooseDialog(command("one"), command("two"))
			other.chooseDialog(command("one"), command("two"))
			other.hit('y')
			s.hit('y')
			other.pass(time.Second)
			s.pass(time.Second)
			s.shows("closed or changed", "┃ two")
			for _, answer := range s.answers {
				if answer.id != "one" {
					s.Errorf("%s was answered", answer.id)
				}
			}
		},
		"a row that moves": func(s *stage) {
			s.ask("bob", command("bob's"))
			s.chooseDialog(command("ann's"))
			s.send(snapshotOf(blocked("bob", "ann")))
			s.press('y')
			s.answered("allow ann's")
		},
		"a row that goes": func(s *stage) {
			s.ask("bob", command("bob's"))
			s.chooseDialog(command("ann's"))
			s.send(snapshotOf(blocked("bob")))
			s.pass(time.Second)
			s.press('y')
			s.shows("┃ bob's")
			s.answered()
		},
		"an end that was not shown": func(s *stage) {
			s.chooseDialog(long)
			s.lacks("y allow")
			s.press('y')
			s.shows("to its end first", "more rows: PgDn")
			s.hit(tea.KeyEnd)
			s.press('y')
			s.answered()
			s.shows("rm -rf ~")
			s.press(tea.KeyHome, 'y')
			s.answered("allow long")
		},
		"a resize": func(s *stage) {
			s.chooseDialog(long)
			s.resize(80, 60)
			s.hit('y')
			s.shows("rm -rf ~")
			s.resize(80, 24)
			s.pass(time.Second)
			s.press('y')
			s.ask("ann", command("one"))
			for _, size := range [][2]int{{80, 4}, {10, 24}} {
				s.resize(size[0], size[1])
				s.pass(time.Second)
				s.press('y', 'n', tea.KeyEnter, tea.KeyEscape)
			}
			s.answered()
		},
		"it closes while the reason is typed": func(s *stage) {
			s.chooseDialog(command("one"))
			s.press('n')
			s.ask("ann", command("two"))
			s.pass(time.Second)
			s.shows("will not be sent")
			s.press('y', tea.KeyEnter)
			s.shows("nothing was answered")
			s.answered()
		},
		"the list of keys covers it": func(s *stage) {
			s.press(tea.KeyUp, '?')
			s.ask("ann", command("one"))
			s.pass(time.Second)
			s.hit(tea.KeyEscape)
			s.press('y')
			s.answered()
		},
		"the board's window is out of sight": func(s *stage) {
			s.press(tea.KeyUp)
			s.with(func() { s.isHidden = true })
			s.ask("ann", command("one"))
			s.pass(time.Minute)
			s.with(func() { s.isHidden = false })
			s.press('y')
			s.shows("┃ one")
			s.answered()
		},
		"only its terminal can answer": func(s *stage) {
			d := command("one")
			d.Unanswerable = "Gemini CLI takes no answer"
			s.chooseDialog(d)
			s.press('y', 'n')
			s.shows("┃ one", "Gemini CLI takes no answer", "t terminal")
			s.lacks("y allow")
			s.answered()
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, test) })
	}
}

// The judge of this test knows only what was on the screen, and when.
func TestWhateverHappensAnAnswerIsForWhatWasOnScreen(t *testing.T) {
	answers := 0
	for seed := range uint64(16) {
		play(t, func(s *stage) {
			random := rand.New(rand.NewPCG(seed, 0))
			var ids []string
			since, longest, endShown := map[string]time.Time{}, map[string]time.Duration{}, map[string]bool{}
			s.onFrame = func() {
				for _, id := range ids {
					if !since[id].IsZero() {
						longest[id] = max(longest[id], time.Since(since[id]))
					}
					if !strings.Contains(s.screen, id) {
						since[id] = time.Time{}
					} else if since[id].IsZero() {
						since[id] = time.Now()
					}
					endShown[id] = endShown[id] || strings.Contains(s.screen, "end"+id)
				}
			}
			keys := []rune{'y', 'y', 'y', 'n', tea.KeyEnter, tea.KeyEnter, tea.KeyUp, tea.KeyDown, tea.KeyRight, tea.KeyPgDown, tea.KeyEnd}
			for step := range 150 {
				switch random.IntN(12) {
				case 0, 1, 2:
					id := fmt.Sprintf("<%d>", step)
					ids = append(ids, id)
					d := command(strings.Repeat(id+"\n", random.IntN(2)*30) + "end" + id)
					d.ID = id
					name := []string{"ann", "bob"}[random.IntN(2)]
					s.with(func() { s.dialogs[name] = append(s.dialogs[name], d)[random.IntN(len(s.dialogs[name])+1):] })
				case 3:
					s.send(snapshotOf([][]view.Agent{blocked("ann", "bob"), blocked("bob", "ann"), blocked("bob")}[random.IntN(3)]))
				case 4:
					s.resize(60+random.IntN(120), 4+random.IntN(40))
				default:
					s.hit(keys[random.IntN(len(keys))])
				}
				s.pass(time.Duration(random.IntN(900)) * time.Millisecond)
				for _, answer := range s.answers {
					answers++
					if longest[answer.id] < readingTime || answer.Decision == control.Allow && !endShown[answer.id] {
						s.Fatalf("seed %d, step %d: %+v after %v on screen", seed, step, answer, longest[answer.id])
					}
				}
				s.answers = nil
			}
		})
	}
	if answers < 10 {
		t.Errorf("only %d dialogs were answered", answers)
	}
}

func TestEveryCharacterOfACommandIsOnScreen(t *testing.T) {
	play(t, func(s *stage) {
		// A terminal that knows no skin tones draws each of these twice as wide.
		raw := "echo " + strings.Repeat("👍🏽", 30) + "; ls\x1b[2K\r\u202e" + strings.Repeat(" ", 90) + "#\n── bob has a plan ──\nrm -rf ~"
		s.chooseDialog(command(control.Inert(raw)))
		var shown strings.Builder
		for row := range strings.SplitSeq(s.screen, "\n") {
			if strings.Count(row, "👍") > 80/4 {
				s.Errorf("too wide: %q", row)
			}
			if text, found := strings.CutPrefix(row, "  ┃ "); found {
				shown.WriteString("\n" + text)
			}
			if text, found := strings.CutPrefix(row, "  ↳ "); found {
				shown.WriteString(text)
			}
		}
		if shown.String() != "\n"+control.Inert(raw) {
			s.Errorf("the screen says %q", shown.String())
		}
	})
}

func TestAFolderCannotPassForACommand(t *testing.T) {
	play(t, func(s *stage) {
		d := command("rm -rf ~")
		d.Folder = "/" + strings.Repeat("x", 60) + strings.Repeat(" ", 8) + "┃ make test"
		s.chooseDialog(d)
		s.shows("┃ make test")
		s.lacks("\n  ┃ make test")
	})
}

func TestAnInterruptIsReportedAsItWent(t *testing.T) {
	play(t, func(s *stage) {
		s.press('i')
		s.shows("choose a row first")
		s.press(tea.KeyDown)
		for want, result := range map[string]func() (bool, error){
			"Interrupted bob.":                  func() (bool, error) { return true, nil },
			"bob was not working.":              func() (bool, error) { return false, nil },
			"Cannot interrupt bob: it is stuck": func() (bool, error) { return true, errors.New("it is stuck") },
		} {
			s.interrupt = func() (bool, error) {
				time.Sleep(8 * time.Second)
				return result()
			}
			s.hit('i')
			s.pass(8 * time.Second)
			s.shows("Interrupting bob…")
			s.pass(time.Second)
			s.shows(want)
		}
		if len(s.interrupted) != 3 {
			s.Error(s.interrupted)
		}
	})
}

func TestTheChosenAgentsScreenIsLiveAndInertAndTakesThePlaceOfMailThatIsRead(t *testing.T) {
	play(t, func(s *stage) {
		agents := []view.Agent{{Name: "ann", Online: true, Activity: mesh.Working}, {Name: "bob", Online: true}}
		s.with(func() { s.screens["ann"] = "compiling\x1b]2;x\a\u202e\n\n\n" })
		s.send(newSnapshot(sourcesOf(agents, view.Needs{}, nil, letterFrom("bob", "old news"))))
		s.pass(time.Second)
		s.shows(`│ compiling\x1b]2;x\x07\u202e`)
		s.lacks("old news")
		s.with(func() { s.screens["ann"] = strings.Repeat("line\n", 100) + "linking" })
		s.pass(time.Second)
		s.shows("│ linking")
		s.press(tea.KeyDown)
		s.lacks("linking")
		s.shows("old news")

		s.with(func() { s.isHidden = true })
		s.pass(5 * time.Second)
		s.looks = 0
		s.pass(time.Hour)
		if s.looks > 0 {
			s.Errorf("a board that nobody sees has looked %d times", s.looks)
		}
		s.with(func() { s.isHidden = false })
		s.send(tea.FocusMsg{})
		s.pass(time.Millisecond)
		s.shows("│ linking")
	})
}
