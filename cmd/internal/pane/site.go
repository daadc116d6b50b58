package pane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/render"
	"earshot/scripts"
	"earshot/tmuxctl"
)

// wslSurvey runs in the distribution, with the folder, the Linux binary of a
// Windows archive, the user's watch script and the text of ours. It prints the
// first and third as Linux paths, then an earshot if there is one, and where it put our script.
const wslSurvey = `set -e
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

// A site is what paths are called where tmux runs.
type site struct {
	dir     string
	earshot string
	script  string // runs in earshot's place, unless empty
}

// site asks WSL once, since each call takes a noticeable time.
func (k *Manager) site(ctx context.Context) (*site, error) {
	if !tmuxctl.InWSL {
		return &site{k.settings.Dir, self(), k.settings.WatchScript}, nil
	}
	if known := k.wsl.Load(); known != nil {
		return known, nil
	}
	bundled := filepath.Join(filepath.Dir(self()), "wsl", "earshot")
	out, err := k.session.Shell(ctx, wslSurvey, resolved(k.settings.Dir), bundled, k.settings.WatchScript, scripts.Watch)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("%w (it answered %.200q)", tmuxctl.ErrNoWSL, out)
	}
	found := &site{dir: lines[0], script: lines[1], earshot: lines[2]}
	if found.earshot == "" && found.script == "" {
		found.script = lines[3]
	}
	k.wsl.Store(found)
	return found, nil
}

// key tells apart agents of the same name in different folders, however a
// folder is spelled. Agents on Windows and inside WSL arrive at the same one.
func (s *site) key(name string) string {
	if tmuxctl.InWSL {
		return s.dir + "\x00" + name
	}
	return resolved(s.dir) + "\x00" + name
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// pane describes an agent's pane. Panes inherit the tmux server's environment, so every setting is spelled out.
func (k *Manager) pane(site *site, name string) tmuxctl.Pane {
	s := k.settings
	pane := tmuxctl.Pane{Key: site.key(name), Title: name, Command: []string{site.earshot, "watch", name}}
	pane.Env = []string{ownPaneVariable + "=1", "EARSHOT_DIR=" + site.dir, "EARSHOT_TMUX_SESSION=" + s.Session}
	if s.Poll > 0 {
		pane.Env = append(pane.Env, "EARSHOT_POLL="+s.Poll.String())
	}
	if s.Socket != "" {
		pane.Env = append(pane.Env, "EARSHOT_TMUX_SOCKET="+s.Socket)
	}
	if site.script != "" {
		pane.Command = []string{site.script, name, site.dir + "/logs/" + name + ".jsonl"}
	}
	if os.Getenv("NO_COLOR") != "" {
		pane.Env = append(pane.Env, "NO_COLOR=1")
	} else {
		pane.Colour = render.ColourOf(name)
	}
	return pane
}

func self() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return "earshot"
}
