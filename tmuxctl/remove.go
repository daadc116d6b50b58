package tmuxctl

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
)

// Remove closes the pane with this key, if there is one. If the other
// tiled panes then fit in fewer windows, it moves them together.
func (s Session) Remove(ctx context.Context, key string) error {
	want := tag(key)
	return s.remove(ctx, func(p paneState) bool { return p.tag == want })
}

// Leave is Remove for the pane that this process runs in, if that is one of the
// session's. The process gets SIGHUP, which it must outlive for the panes to be moved.
func (s Session) Leave() {
	if !s.isInside() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), CheckLimit)
	defer cancel()
	_ = s.remove(ctx, func(p paneState) bool { return p.id == os.Getenv("TMUX_PANE") }) // at worst the pane stays
}

func (s Session) remove(ctx context.Context, match func(paneState) bool) error {
	now, err := s.readState(ctx)
	pane, found := now.first(match)
	if !found {
		return err
	}
	script := []command{s.setRevision(rand.Text()), {"kill-pane", "-t", pane.id}}
	if pane.tiled && now.count(pane.window) > 1 {
		script = append(script, retile(pane.window)...)
	}
	_, killErr := s.change(ctx, script...)

	// The error may be a hook's, or come from a session that ended with its last pane.
	now, err = s.readState(ctx)
	if _, found := now.first(match); found {
		return killErr
	}
	if err != nil {
		return err
	}
	s.pack(ctx, now)
	return nil
}

// pack empties a window whose panes fit in the others. If the session has changed
// meanwhile it does nothing, since whoever removed another pane packs after that.
func (s Session) pack(ctx context.Context, now state) {
	script := now.packCommands()
	if pane, found := now.firstTiled(); found && !now.attached && now.showsOverview() {
		script = append(script, command{"select-window", "-t", pane.window}) // tmux fell back on it
	}
	if len(script) == 0 {
		return
	}
	if changed, _ := s.changeIfAsRead(ctx, now, script); !changed {
		return // at worst there is a window too many
	}
	if now, err := s.readState(ctx); err == nil {
		s.pack(ctx, now)
	}
}

// packCommands move the panes of the last window that can be emptied. The
// current window stays, and so does one that is zoomed or has a pane of the user's.
func (st state) packCommands() []command {
	var windows []string
	for _, p := range st.panes {
		if p.tiled && !p.zoomed && !slices.Contains(windows, p.window) {
			windows = append(windows, p.window)
		}
	}
	for _, window := range slices.Backward(windows) {
		moving := st.panesOf(window)
		if moving[0].current || slices.ContainsFunc(moving, func(p paneState) bool { return p.tag == "" }) {
			continue
		}
		var script []command
		for _, other := range windows {
			if other == window {
				continue
			}
			staying := st.panesOf(other)
			for len(staying) < panesPerWindow && len(moving) > 0 {
				script = append(script, command{"join-pane", "-d", "-f", "-s", moving[0].id, "-t", staying[len(staying)-1].id})
				script = append(script, retile(other)...)
				staying = append(staying, moving[0])
				moving = moving[1:]
			}
		}
		if len(moving) == 0 {
			return script
		}
	}
	return nil
}

func (s Session) setRevision(revision string) command {
	return command{"set-option", "-t", s.target(), revisionOption, revision}
}
