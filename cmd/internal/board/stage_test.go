package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/render"
	"earshot/mesh"
	"earshot/mesh/view"
)

// A team stands in for the agents' servers and terminals. It keeps every answer that is sent, also one that comes too late.
type team struct {
	mu          sync.Mutex
	dialogs     map[string][]control.Dialog
	screens     map[string]string
	answers     []sentAnswer
	interrupted []string
	interrupt   func() (bool, error)
	isHidden    bool
	looks       int
}

type sentAnswer struct {
	id string
	control.Answer
}

func (a *team) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *team) Dialogs(_ context.Context, agent string) (open []control.Dialog, err error) {
	a.with(func() {
		a.looks++
		open = slices.Clone(a.dialogs[agent])
	})
	return open, nil
}

func (a *team) Answer(_ context.Context, agent, id string, answer control.Answer) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answers = append(a.answers, sentAnswer{id: id, Answer: answer})
	at := slices.IndexFunc(a.dialogs[agent], func(d control.Dialog) bool { return d.ID == id })
	if at < 0 {
		return control.ErrGone
	}
	a.dialogs[agent] = slices.Delete(a.dialogs[agent], at, at+1)
	return nil
}

func (a *team) Interrupt(_ context.Context, agent string) (bool, error) {
	a.with(func() { a.interrupted = append(a.interrupted, agent) })
	return a.interrupt()
}

func (a *team) screenOf(_ context.Context, agent string) (screen string) {
	a.with(func() {
		a.looks++
		screen = a.screens[agent]
	})
	return screen
}

func (a *team) hidesBoard() (isHidden bool) {
	a.with(func() { isHidden = a.isHidden })
	return isHidden
}

// A stage runs a model as Bubble Tea does, on virtual time.
type stage struct {
	*testing.T
	*team
	model  *model
	inbox  chan tea.Msg
	screen string
	sent   []mesh.Draft
	// onFrame, if set, is called after each drawing.
	onFrame func()
}

// play runs a test on a board of 80 by 24, on which ann and bob are blocked.
func play(t *testing.T, test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for the last timers
		test(newStage(t, &team{dialogs: map[string][]control.Dialog{}, screens: map[string]string{}}))
	})
}

func newStage(t *testing.T, agents *team) *stage {
	s := &stage{T: t, team: agents, inbox: make(chan tea.Msg)}
	board := &Board{Agents: agents, ScreenOf: agents.screenOf, IsHidden: agents.hidesBoard, GoBack: func(context.Context) error { return nil }}
	board.Send = func(draft mesh.Draft) (mesh.Receipt, error) {
		s.sent = append(s.sent, draft)
		return mesh.Receipt{Recipients: []mesh.Recipient{{Name: draft.To}}}, nil
	}
	s.model = &model{Board: board, ctx: t.Context(), printer: new(render.Printer)}
	s.model.take(snapshotOf(blocked("ann", "bob")))
	s.run(s.model.Init())
	s.resize(80, 24)
	return s
}

func blocked(names ...string) (agents []view.Agent) {
	for _, name := range names {
		agents = append(agents, view.Agent{Name: name, Online: true, Activity: mesh.Blocked})
	}
	return agents
}

func (s *stage) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	ctx := s.Context()
	go func() {
		select {
		case s.inbox <- cmd():
		case <-ctx.Done():
		}
	}()
}

func (s *stage) send(message tea.Msg) {
	if batch, isBatch := message.(tea.BatchMsg); isBatch {
		for _, cmd := range batch {
			s.run(cmd)
		}
		return
	}
	_, cmd := s.model.Update(message)
	s.screen = s.model.View().Content
	if s.onFrame != nil {
		s.onFrame()
	}
	s.run(cmd)
}

func (s *stage) pass(span time.Duration) {
	for over := time.After(span); ; {
		select {
		case message := <-s.inbox:
			s.send(message)
		case <-over:
			synctest.Wait()
			return
		}
	}
}

func (s *stage) resize(width, height int) { s.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// hit presses keys with no time between them.
func (s *stage) hit(codes ...rune) {
	for _, code := range codes {
		key := tea.KeyPressMsg{Code: code}
		if code >= ' ' && code <= '~' {
			key.Text = string(code)
		}
		s.send(key)
	}
}

// press presses keys as someone who reads does.
func (s *stage) press(codes ...rune) {
	for _, code := range codes {
		s.hit(code)
		s.pass(1100 * time.Millisecond)
	}
}

// ask replaces an agent's dialogs.
func (s *stage) ask(agent string, dialogs ...control.Dialog) {
	s.with(func() { s.dialogs[agent] = dialogs })
}

// command is a dialog with its text for an id.
func command(text string) control.Dialog {
	return control.Dialog{ID: text, Kind: control.KindCommand, Tool: "Bash", Folder: "/shop", Content: text}
}

// chooseDialog opens dialogs of ann's, and chooses her row.
func (s *stage) chooseDialog(dialogs ...control.Dialog) {
	s.ask("ann", dialogs...)
	s.pass(time.Second)
	s.press(tea.KeyEnter)
}

func (s *stage) shows(texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(s.screen, text) {
			s.Fatalf("no %q on the screen:\n%s", text, s.screen)
		}
	}
}

func (s *stage) lacks(text string) {
	s.Helper()
	if strings.Contains(s.screen, text) {
		s.Fatalf("%q is on the screen:\n%s", text, s.screen)
	}
}

// answered checks all the answers so far, each written as its decision, its dialog's id and its words.
func (s *stage) answered(want ...string) {
	s.Helper()
	var got []string
	for _, a := range s.answers {
		words := a.Reason
		if a.Replies != nil {
			words = fmt.Sprint(a.Replies)
		}
		got = append(got, render.Join(" ", string(a.Decision), a.id, words))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the answers are %q, want %q:\n%s", got, want, s.screen)
	}
}
