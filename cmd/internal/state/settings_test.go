package state

import (
	"fmt"
	"strings"
	"testing"
)

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	for _, c := range []struct {
		text string
		key  *Key
		want string
	}{
		{"wakes_per_hour = 120", WakesPerHour, "120"},
		{"\ufeff  WAKES_PER_HOUR=\" 120 \" # why\r\n", WakesPerHour, "120"},
		{"EARSHOT_WAKES_PER_HOUR = 1_200\n", WakesPerHour, "1200"},
		{"wakes-per-hour = 0\n", WakesPerHour, "0"},
		{"tmux = false", Tmux, Off},
		{"tmux = 'Host'", Tmux, "host"},
		{"pane_linger = 0", PaneLinger, "0"},
		{"pane_linger = '1H 30M'", PaneLinger, "1h30m"},
		{"notify = '~/bin/call me'", Notify, "/home/ann/bin/call me"},
		{"notify = 'call-me'", Notify, "call-me"},
		{"notify = ''", Notify, Off},
		{"notify = 'OFF'", Notify, Off},
	} {
		got := parseSettings(c.text)
		if got.InFile(c.key) != c.want || len(got.Mistakes) > 0 {
			t.Errorf("%q gave %q and %v, want %q", c.text, got.InFile(c.key), got.Mistakes, c.want)
		}
	}
}

func TestSettingsAroundAMistakeHold(t *testing.T) {
	for mistake, says := range map[string]string{
		"notify = ~/call":          "not TOML",
		`notify = "unclosed`:       "not TOML",
		`notify = "C:\Users\call"`: "single quotes",
		"export EARSHOT_NOTIFY=x":  "not TOML",
		`notify = """call`:         "not TOML",
		"notify = ['call',":        "not TOML",
		"notify = 'call' me":       "not TOML",
		"notify":                   "not TOML",
		"notify =":                 "not TOML",
		"notify = “curly”":         "U+201C",
		"notify\u00a0= 'call'":     "U+00A0",
		"notify = './call'":        "full path",
		"notify = true":            "full path",
		"notify = ['call', '-v']":  "no value for notify",
		"notfiy = 'call'":          "write notify",
		"colour = 'red'":           "choose from notify",
		"dir = '/mail'":            "only the variable EARSHOT_DIR",
		"wakes_per_hour = -1":      "whole number",
		"wakes_per_hour = 1.5":     "whole number",
		"pane_linger = 10":         "such as 10m",
		"poll = '30ms'":            "line 1 has set poll already",
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			got := parseSettings(strings.Join([]string{"poll = '20ms'", "", mistake, "tmux = 'off'", "wrong = 1"}, ending))
			named := fmt.Sprint(len(got.Mistakes), got.Mistakes)
			if len(got.Mistakes) != 2 || got.Mistakes[0].Line != 3 || got.Mistakes[1].Line != 5 || !strings.Contains(got.Mistakes[0].Problem, says) {
				t.Errorf("%q is named as %s, want line 3 and %q", mistake, named, says)
			}
			if got.InFile(Poll) != "20ms" || got.InFile(Tmux) != Off || len(got.lines) != 2 {
				t.Errorf("beside %q, the settings are %v", mistake, got.lines)
			}
		}
	}
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"", "poll = '20ms'\n", "[a]\nb = 1", "notify = '''\n", "notify = [\n", "notify =", "\"\" = 1\n[", "a.b.\n="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for key, line := range parseSettings(text).lines {
			if clean, valid := key.Clean(line.value); line.value != "" && (!valid || clean != line.value) {
				t.Errorf("%q gives %s the value %q", text, key.Name, line.value)
			}
		}
	})
}
