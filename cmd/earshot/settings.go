package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/state"
)

// settings are those that a process reads once, at its start.
type settings struct {
	state.Settings
	name     string
	autoName bool
	logLevel zerolog.Level
	panes    pane.Settings
}

func setting(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// fallbacks give values to variables that are not set.
type fallbacks map[string]string

// inForce lists, as KEY=VALUE, the fallbacks that a child process must be given to have the same settings.
func (s settings) inForce() []string {
	given := s.Variables()
	given["EARSHOT_DIR"] = s.Fallbacks["EARSHOT_DIR"]
	var pairs []string
	for name, value := range given {
		if value != "" && setting(name) == "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

func readSettings(env fallbacks) (settings, error) {
	s := settings{Settings: state.ReadSettings(), name: setting("EARSHOT_NAME")}
	s.Fallbacks = env
	if err := s.CheckVariables(); err != nil {
		return s, err
	}
	autoName, valid := state.ParseSwitch(cmp.Or(setting("EARSHOT_AUTO_NAME"), state.Off))
	if !valid {
		return s, refusal.Errorf("EARSHOT_AUTO_NAME=%q is not valid: set it to 1 or 0, or unset it", setting("EARSHOT_AUTO_NAME"))
	}
	dir, err := expandPath(cmp.Or(setting("EARSHOT_DIR"), env["EARSHOT_DIR"], state.DefaultFolder))
	if err != nil {
		return s, err
	}
	if err := state.CheckFolder(dir); err != nil {
		return s, refusal.Errorf("%v", err)
	}
	s.autoName = autoName == state.On
	s.logLevel, _ = zerolog.ParseLevel(s.Get(state.Log).Value)
	s.panes = pane.Settings{
		Dir:         dir,
		Session:     s.Get(state.TmuxSession).Value,
		Socket:      s.Get(state.TmuxSocket).Value,
		WatchScript: s.Get(state.WatchScript).Value,
		Distro:      s.Get(state.WSLDistro).Value,
		Off:         s.Get(state.Tmux).Value == state.Off,
		OnHost:      s.InContainer(),
		Poll:        s.Get(state.Poll).Duration(),
		Linger:      s.Get(state.PaneLinger).Duration(),
		Variables:   s.Variables(),
	}
	if pane.Inside() {
		// Whoever opened the pane chose its server, and may have read another file: that of Windows.
		s.panes.Off = false
		s.panes.Socket = setting(state.TmuxSocket.Variable())
	}
	return s, nil
}

// wakesPerHour follows the settings file while the process runs.
func wakesPerHour() int { return state.WakesPerHour.Current().Int() }

func expandPath(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	full, err := state.FullPath(path)
	if err != nil {
		return "", refusal.Errorf("cannot tell where %s is (%v): set EARSHOT_DIR to a full path", path, err)
	}
	return full, nil
}
