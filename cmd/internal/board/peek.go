package board

import (
	"context"
	"errors"
	"reflect"
	"time"

	tea "charm.land/bubbletea/v2"

	"earshot/cmd/internal/control"
	"earshot/internal/clock"
	"earshot/mesh"
)

// A peek is what the board sees of the chosen agent beyond the folder. It is kept only in memory, and only while that is chosen.
type peek struct {
	subject
	ctx  context.Context
	stop context.CancelFunc
	// Each is nil until the first look has come back.
	dialogs *dialogList
	screen  *agentScreen
	// hadScreen keeps the layout still until then.
	hadScreen bool
}

// A subject is all that decides how the chosen agent is looked at.
type subject struct {
	name               string
	activity           mesh.Activity
	isOnline, isHidden bool
	// hasDialog has the screen looked at as soon as one closes, so that it does not still show it.
	hasDialog bool
}

type dialogList struct {
	open []control.Dialog
	// problem is why they cannot be read.
	problem string
}

type agentScreen struct {
	text string
	// isHidden says that nobody sees the board, so that there was no need to look.
	isHidden bool
}

// seen is the message that a look has found something new. It is out of date if its ctx has ended.
type seen[T any] struct {
	ctx   context.Context
	value T
}

// awaitChange looks, with rests between, until it finds something else than what is known. If nothing is, the first look counts.
func awaitChange[T any](ctx context.Context, known *T, rest time.Duration, look func() T) tea.Cmd {
	return func() tea.Msg {
		for {
			if known != nil {
				clock.Sleep(ctx, rest)
			}
			if ctx.Err() != nil {
				return nil
			}
			if value := look(); !reflect.DeepEqual(&value, known) {
				return seen[T]{ctx: ctx, value: value}
			}
		}
	}
}

// lookAtChosen starts the looks anew if their subject has changed.
func (m *model) lookAtChosen() tea.Cmd {
	r := m.chosenRow()
	p := &m.peek
	wanted := subject{name: r.Name, activity: r.Activity, isOnline: r.Online, isHidden: m.isHidden}
	wanted.hasDialog = r.Name == p.name && p.dialogs != nil && len(p.dialogs.open) > 0
	if wanted == p.subject {
		return nil
	}
	if p.stop != nil {
		p.stop()
	}
	if wanted.name != p.name || wanted.isHidden != p.isHidden {
		*p = peek{hadScreen: p.showsScreen()}
	}
	p.subject = wanted
	p.ctx, p.stop = context.WithCancel(m.ctx)
	switch {
	case p.name == "":
		return nil
	case p.isHidden:
		return m.awaitScreen(&agentScreen{isHidden: true})
	case !p.isOnline:
		p.dialogs = nil
		return m.awaitScreen(nil)
	}
	return tea.Batch(m.awaitDialogs(nil), m.awaitScreen(nil))
}

func (p *peek) showsScreen() bool {
	if p.screen == nil {
		return p.hadScreen && p.name != ""
	}
	return p.screen.text != ""
}

// mayHaveDialog also holds for an agent whose activity does not tell of it, as with a subagent's.
func (p *peek) mayHaveDialog() bool { return p.activity == mesh.Blocked || p.hasDialog }

func (m *model) awaitDialogs(known *dialogList) tea.Cmd {
	ctx, name := m.peek.ctx, m.peek.name
	rest := 3 * time.Second
	switch {
	case m.peek.mayHaveDialog():
		rest = 200 * time.Millisecond
	case m.peek.activity == mesh.Working:
		rest = 700 * time.Millisecond
	}
	return awaitChange(ctx, known, rest, func() dialogList {
		open, err := m.Agents.Dialogs(ctx, name)
		if err != nil && !errors.Is(err, control.ErrUnreachable) {
			return dialogList{problem: err.Error()}
		}
		return dialogList{open: open}
	})
}

func (m *model) awaitScreen(known *agentScreen) tea.Cmd {
	ctx, name := m.peek.ctx, m.peek.name
	rest := 3 * time.Second // each look starts a tmux client
	switch {
	case m.isHidden && m.peek.mayHaveDialog():
		rest = 800 * time.Millisecond // the person may come for it at any moment
	case m.isHidden:
	case m.peek.mayHaveDialog(), m.peek.showsScreen() && m.peek.activity != mesh.Idle:
		rest = 400 * time.Millisecond
	case m.peek.showsScreen():
		rest = time.Second
	}
	return awaitChange(ctx, known, rest, func() agentScreen {
		if m.IsHidden() {
			return agentScreen{isHidden: true}
		}
		return agentScreen{text: m.ScreenOf(ctx, name)}
	})
}

func (m *model) takeDialogs(found seen[dialogList]) tea.Cmd {
	if found.ctx.Err() != nil {
		return nil
	}
	m.peek.dialogs = &found.value
	return m.awaitDialogs(m.peek.dialogs)
}

func (m *model) takeScreen(found seen[agentScreen]) tea.Cmd {
	if found.ctx.Err() != nil {
		return nil
	}
	if found.value.isHidden != m.isHidden { // which starts the looks anew
		m.isHidden = found.value.isHidden
		if m.isHidden {
			m.unpin()
		}
		return nil
	}
	m.peek.screen = &found.value
	return m.awaitScreen(m.peek.screen)
}
