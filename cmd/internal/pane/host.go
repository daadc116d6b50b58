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
// panes/<name>.wanted. On the host, each check of tmux and each open pane takes these.
const (
	wantedSuffix = ".wanted"
	wantedPoll   = 2 * time.Second
)

var errOnHost = errors.New("panes are the host's to show: run `earshot attach` there, with EARSHOT_DIR set to the shared folder")

func (k *Manager) wantedDir() string { return filepath.Join(k.settings.Dir, "panes") }

func (k *Manager) want(names []string) error {
	err := os.MkdirAll(k.wantedDir(), 0o700)
	for _, name := range names {
		err = errors.Join(err, os.WriteFile(filepath.Join(k.wantedDir(), name+wantedSuffix), nil, 0o600))
	}
	return err
}

// takeWanted returns the names that were asked for. Each goes to one caller.
func (k *Manager) takeWanted() (names []string) {
	files, _ := os.ReadDir(k.wantedDir())
	for _, file := range files {
		written, isRequest := strings.CutSuffix(file.Name(), wantedSuffix)
		if name, err := mesh.ParseName(written); isRequest && err == nil && os.Remove(filepath.Join(k.wantedDir(), file.Name())) == nil {
			names = append(names, name)
		}
	}
	return names
}

func (k *Manager) showWanted(ctx context.Context) {
	for ; ctx.Err() == nil; clock.Sleep(ctx, wantedPoll) {
		k.Show(k.takeWanted()...)
	}
}
