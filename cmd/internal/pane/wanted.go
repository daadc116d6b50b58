package pane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"earshot/internal/clock"
	"earshot/logs/confined"
	"earshot/mesh"
)

// A container cannot reach tmux, so it asks for a pane with an empty file,
// panes/<name>.wanted. On the host, each check of tmux and the board take these.
const (
	wantedSuffix = ".wanted"
	wantedPoll   = 2 * time.Second
)

var errOnHost = errors.New("panes are the host's to show: run `earshot attach` there, with EARSHOT_DIR set to the shared folder")

func (m *Manager) wantedDir() confined.Path { return confined.Root(m.settings.Dir).Join("panes") }

func (m *Manager) wantedFile(name string) confined.Path {
	return m.wantedDir().Join(name + wantedSuffix)
}

func (m *Manager) want(names []string) (err error) {
	for _, name := range names {
		err = errors.Join(err, m.wantedFile(name).WriteFile(nil))
	}
	return err
}

// takeWanted returns the names that were asked for. Each goes to the one caller that removes its file.
func (m *Manager) takeWanted() []string {
	var names []string
	files, _ := m.wantedDir().List() // missing until a container asks
	for _, file := range files {
		written, isRequest := strings.CutSuffix(file.Name(), wantedSuffix)
		name, err := mesh.ParseName(written)
		if !isRequest || err != nil {
			continue
		}
		info, err := file.Info()
		isStale := err == nil && time.Since(info.ModTime()) > m.settings.Linger && m.Closes(name)
		if err := m.wantedDir().Join(file.Name()).Remove(); err == nil && !isStale {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ShowWanted opens the panes that containers ask for, until ctx ends.
func (m *Manager) ShowWanted(ctx context.Context) {
	for ctx.Err() == nil {
		m.Show(m.takeWanted()...)
		clock.Sleep(ctx, wantedPoll)
	}
}
