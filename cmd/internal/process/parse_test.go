//go:build unix

package process

import (
	"encoding/binary"
	"slices"
	"testing"
)

// No Mac recorded these samples. They are made up, in the layouts of XNU's sysctl_procargsx and of lsof(8).

func procArgs(count uint32, texts string) []byte {
	return append(binary.NativeEndian.AppendUint32(nil, count), texts...)
}

func TestParseProcArgs(t *testing.T) {
	const (
		path = "/opt/homebrew/bin/node\x00\x00"
		env  = "HOME=/Users/a b\x00TMUX_PANE=%3\x00\x00\x00ptr_munge=\x00main_stack=\x00"
	)
	for name, c := range map[string]struct {
		data []byte
		args []string
		pane string
	}{
		"an argument with spaces": {procArgs(3, path+"opencode\x00--prompt\x00run the tests\x00"+env), []string{"--prompt", "run the tests"}, "%3"},
		"an empty argument":       {procArgs(4, path+"cline\x00-m\x00\x00fix it\x00"+env), []string{"-m", "", "fix it"}, "%3"},
		"one like a variable":     {procArgs(2, path+"env\x00TMUX_PANE=%9\x00"+env), []string{"TMUX_PANE=%9"}, "%3"},
		"no arguments or padding": {procArgs(1, "/bin/sh\x00sh\x00"+env), nil, "%3"},
		"a title written over":    {procArgs(3, path+"pi\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"+env), nil, "%3"},
		"a hidden environment":    {procArgs(2, path+"sh\x00-l\x00"), []string{"-l"}, ""},
		"too few arguments":       {procArgs(1<<32-1, path+"sh\x00-l"), nil, ""},
		"a process that is gone":  {nil, nil, ""},
	} {
		got := parseProcArgs(c.data)
		if !slices.Equal(got.args, c.args) || VariableIn(got.env, "TMUX_PANE") != c.pane || VariableIn(got.env, "TMUX") != "" {
			t.Errorf("%s: got %q, want the arguments %q and the pane %q", name, got, c.args, c.pane)
		}
	}
}

func TestParseOpenFiles(t *testing.T) {
	for output, want := range map[string][2]bool{
		"p501\nf0\nn/dev/ttys003\nf1\nn/dev/ttys003\n":         {true, true},
		"p501\nf0\nn->0x5f2c8a1e9b7d3c41\nf1\nn/dev/ttys003\n": {false, true},
		"p501\nf0\nn/dev/ttys003\nf1\nn/dev/null\n":            {true, false},
		"p501\nf1\nn/dev/ttys003\n":                            {false, true},
		"":                                                     {false, false},
	} {
		files := parseOpenFiles(output)
		if got := [2]bool{isTerminal(files["0"]), isTerminal(files["1"])}; got != want {
			t.Errorf("in %q, input and output are terminals: %v, want %v", output, got, want)
		}
	}
}
