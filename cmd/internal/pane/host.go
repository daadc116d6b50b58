package pane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"earshot/cmd/internal/clock"
	"earshot/mesh"
)

// A container cannot reach tmux, so it asks for a pane with an empty file,
// panes/<name>.wanted. On the host, each check of tmux and the board take these.
const (
	wantedSuffix = ".wanted"
	wantedPoll   = 2 * time.Second
)

var errOnHost = errors.New("panes are the host's to show: run `earshot attach` there, with EARSHOT_DIR set to the shared folder")

func (m *Manager) wantedDir() string { return filepath.Join(m.settings.Dir, "panes") }

func (m *Manager) wantedFile(name string) string {
	return filepath.Join(m.wantedDir(), name+wantedSuffix)
}

func (m *Manager) want(names []string) error {
	err := os.MkdirAll(m.wantedDir(), 0o700)
	for _, name := range names {
		err = errors.Join(err, os.WriteFile(m.wantedFile(name), nil, 0o600))
	}
	return err
}

// takeWanted returns the names that were asked for. Each goes to the one caller that removes its file.
func (m *Manager) takeWanted() []string {
	var names []string
	files, _ := os.ReadDir(m.wantedDir()) // missing until a container asks
	for _, file := range files {
		written, isRequest := strings.CutSuffix(file.Name(), wantedSuffix)
		name, err := mesh.ParseName(written)
		if !isRequest || err != nil {
			continue
		}
		info, err := file.Info()
		isStale := err == nil && time.Since(info.ModTime()) > m.settings.Linger && m.Closes(name)
		if err := os.Remove(filepath.Join(m.wantedDir(), file.Name())); err == nil && !isStale {
			names = append(names, name)
		}
	}
	return names
}

// ShowWanted opens the panes that containers ask for, until ctx ends.
func (m *Manager) ShowWanted(ctx context.Context) {
	for ctx.Err() == nil {
		m.Show(m.takeWanted()...)
		clock.Sleep(ctx, wantedPoll)
	}
}
