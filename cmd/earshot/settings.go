package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"earshot/cmd/internal/alert"
	"earshot/cmd/internal/pane"
	"earshot/cmd/internal/refusal"
)

// settings are the EARSHOT_ variables, checked.
type settings struct {
	name         string
	autoName     bool
	wakesPerHour int
	notify       string // the program, or empty
	logLevel     zerolog.Level
	panes        pane.Settings
}

func setting(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// fallbacks give values to variables that are not set.
type fallbacks map[string]string

func (f fallbacks) setting(name string) string { return cmp.Or(setting(name), f[name]) }

// inForce lists, as KEY=VALUE, the fallbacks that a child process must be given to have the same settings.
func (f fallbacks) inForce() []string {
	var pairs []string
	for name, value := range f {
		if value != "" && setting(name) == "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

func (f fallbacks) badSetting(name, remedy string) error {
	return refusal.Errorf("%s=%q is not valid: %s, or unset it", name, f.setting(name), remedy)
}

func readSettings(env fallbacks) (settings, error) {
	panes, err := readPaneSettings(env)
	if err != nil {
		return settings{}, err
	}
	wakesPerHour, err := strconv.Atoi(cmp.Or(env.setting("EARSHOT_WAKES_PER_HOUR"), "60"))
	if err != nil || wakesPerHour < 0 {
		return settings{}, env.badSetting("EARSHOT_WAKES_PER_HOUR", "give a whole number, with 0 for no limit")
	}
	logLevel, err := zerolog.ParseLevel(cmp.Or(env.setting("EARSHOT_LOG"), "info"))
	if err != nil {
		return settings{}, env.badSetting("EARSHOT_LOG", "set it to debug, info, warn or error")
	}
	autoName, err := readAutoName(env)
	if err != nil {
		return settings{}, err
	}
	return settings{
		name:         env.setting("EARSHOT_NAME"),
		autoName:     autoName,
		wakesPerHour: wakesPerHour,
		notify:       readNotify(env),
		logLevel:     logLevel,
		panes:        panes,
	}, nil
}

// readNotify leaves a bare name to the PATH. It refuses nothing, since a bad program must cost no message.
func readNotify(env fallbacks) string {
	program := env.setting(alert.Variable)
	if !strings.ContainsAny(program, `/\`) {
		return program
	}
	path, _ := expandPath(program)
	return cmp.Or(path, program)
}

func readAutoName(env fallbacks) (bool, error) {
	switch strings.ToLower(env.setting("EARSHOT_AUTO_NAME")) {
	case "on", "1", "true", "yes":
		return true, nil
	case "", "off", "0", "false", "no":
		return false, nil
	}
	return false, env.badSetting("EARSHOT_AUTO_NAME", "set it to 1 or 0")
}

func readPaneSettings(env fallbacks) (panes pane.Settings, err error) {
	panes.Dir, err = expandPath(cmp.Or(env.setting("EARSHOT_DIR"), "~/.earshot"))
	if err != nil {
		return panes, err
	}
	panes.Socket, err = expandTmuxPath(env.setting("EARSHOT_TMUX_SOCKET"))
	if err != nil {
		return panes, err
	}
	panes.WatchScript, err = expandProgram(env.setting("EARSHOT_WATCH_SCRIPT"))
	if err != nil {
		return panes, err
	}
	panes.Distro = env.setting("EARSHOT_WSL_DISTRO")
	panes.Session = cmp.Or(env.setting("EARSHOT_TMUX_SESSION"), "earshot")
	if strings.ContainsFunc(panes.Session, isSpecialToTmux) {
		return panes, env.badSetting("EARSHOT_TMUX_SESSION", `choose a name without any of . : ; # $ \`)
	}
	switch strings.ToLower(env.setting("EARSHOT_TMUX")) {
	case "off", "0", "false", "no":
		panes.Off = true
	case "host":
		panes.OnHost = true
	case "", "on", "1", "true", "yes":
	default:
		return panes, env.badSetting("EARSHOT_TMUX", "set it to on or off, or in a container to host")
	}
	panes.Poll, err = time.ParseDuration(strings.ToLower(cmp.Or(env.setting("EARSHOT_POLL"), "50ms")))
	if err != nil || panes.Poll < time.Millisecond || panes.Poll > time.Minute {
		return panes, env.badSetting("EARSHOT_POLL", "give a duration with its unit, from 1ms to 1m, such as 50ms")
	}
	panes.Linger, err = time.ParseDuration(strings.ToLower(cmp.Or(env.setting("EARSHOT_PANE_LINGER"), "10m")))
	if err != nil || panes.Linger < 0 {
		return panes, env.badSetting("EARSHOT_PANE_LINGER", "give a duration with its unit, such as 10m, or 0 to keep panes open")
	}
	return panes, nil
}

func isSpecialToTmux(r rune) bool { return r < ' ' || strings.ContainsRune(`.:;#$\`, r) }

// expandProgram takes a bare name for a file here if there is one, and otherwise leaves it to the PATH.
func expandProgram(program string) (string, error) {
	_, err := os.Stat(program)
	if err != nil && !strings.ContainsAny(program, `/\`) {
		return program, nil
	}
	return expandTmuxPath(program)
}

// expandTmuxPath leaves alone a Linux path, which on Windows means one inside WSL.
func expandTmuxPath(path string) (string, error) {
	if strings.HasPrefix(path, "/") {
		return path, nil
	}
	return expandPath(path)
}

// expandPath makes a path absolute. It also expands a leading ~, which no shell
// has done if the path comes from an agent CLI's settings.
func expandPath(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	rest, hasTilde := strings.CutPrefix(path, "~")
	if hasTilde && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", refusal.Errorf("cannot tell where %s is (%v): set EARSHOT_DIR to a full path", path, err)
		}
		path = home + rest
	}
	return filepath.Abs(path)
}
