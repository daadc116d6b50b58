package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/state"
	"earshot/scripts"
	"earshot/tmuxctl"
)

// wslFindPaths runs in the distribution, with the folder, the Linux binary of a
// Windows archive, the user's watch script and the text of ours. It prints the
// first and third as Linux paths, then an earshot if there is one, and where it put our script.
const wslFindPaths = `set -e
linux() { case $1 in ?:* | \\*) wslpath -a -u "$1" ;; *) printf '%s\n' "$1" ;; esac; }
linux "$1"
linux "$3"
PATH=$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin
bundled=$(linux "$2" 2>/dev/null) && [ -x "$bundled" ] || bundled=
command -v earshot || printf '%s\n' "$bundled"
script=$HOME/.cache/earshot/watch.sh
mkdir -p "${script%/*}"
printf %s "$4" >"$script.$$"
chmod 700 "$script.$$"
mv "$script.$$" "$script"
printf '%s\n' "$script"
`

var errBinaryGone = errors.New("the earshot that this process was started from has been removed, and the PATH has no other")

// A Tmux is earshot's session, with the paths that its panes need, as they are written where tmux runs.
type Tmux struct {
	tmuxctl.Session
	Earshot string
	dir     string
	script  string // runs in earshot's place, unless empty
}

// Use gives use the session for [tmuxctl.CheckLimit] at most. An error of either is returned with its remedy.
func (m *Manager) Use(ctx context.Context, use func(context.Context, *Tmux) error) error {
	if err := m.unavailable(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, tmuxctl.CheckLimit)
	defer cancel()
	tmux, err := m.paths(ctx)
	if err == nil {
		err = use(ctx, tmux)
	}
	return withRemedy(err)
}

// WindowKey is the key of the window in which `earshot run` starts an agent's CLI.
func (t *Tmux) WindowKey(name string) string { return t.key("run " + name) }

func (m *Manager) paths(ctx context.Context) (*Tmux, error) {
	binary, err := currentBinary()
	if tmuxctl.InWSL {
		return m.pathsInWSL(ctx, filepath.Join(filepath.Dir(binary), "wsl", "earshot"))
	}
	if err != nil {
		return nil, err
	}
	return &Tmux{Session: m.session, dir: m.settings.Dir, Earshot: binary, script: m.settings.WatchScript}, nil
}

// pathsInWSL asks WSL once, since each call takes a noticeable time.
func (m *Manager) pathsInWSL(ctx context.Context, bundledBinary string) (*Tmux, error) {
	if known := m.wslPaths.Load(); known != nil {
		return known, nil
	}
	out, err := m.session.Shell(ctx, wslFindPaths, state.RealPath(m.settings.Dir), bundledBinary, m.settings.WatchScript, scripts.Watch)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("%w (it answered %.200q)", tmuxctl.ErrNoWSL, out)
	}
	found := &Tmux{Session: m.session, dir: lines[0], script: lines[1], Earshot: lines[2]}
	if found.Earshot == "" && found.script == "" {
		found.script = lines[3]
	}
	m.wslPaths.Store(found)
	return found, nil
}

// key tells apart agents of the same name in different folders, however a
// folder is spelled. Agents on Windows and inside WSL arrive at the same one.
func (t *Tmux) key(name string) string {
	if tmuxctl.InWSL {
		return t.dir + "\x00" + name
	}
	return state.RealPath(t.dir) + "\x00" + name
}

// currentBinary returns an earshot that exists now. An upgrade may have deleted
// the running one and moved the link that led to it, as Homebrew does.
func currentBinary() (string, error) {
	running, _ := os.Executable()
	startedAs, _ := exec.LookPath(os.Args[0])
	target, _ := filepath.EvalSymlinks(startedAs)
	candidates := []string{running, target, "earshot"}
	// A pane that is started through the link can follow it later, too. Under
	// another name, such as earshot-mcp, the binary would take other arguments.
	if filepath.Base(startedAs) == "earshot" && !tmuxctl.InWSL {
		candidates = append([]string{startedAs}, candidates...)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errBinaryGone
}
