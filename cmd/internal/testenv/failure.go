package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// How much of a world a failed test shows.
const (
	shownLogs  = 12
	shownPanes = 12
	shownLines = 8
	shownWidth = 300
)

var blankLines = regexp.MustCompile(`\n{3,}`)

// Cleanup is the test's Cleanup for whatever ends a process. If the test has failed,
// it first shows the world, once, while that is still as the failure found it.
func (e *Env) Cleanup(stop func()) {
	e.T.Cleanup(func() {
		if e.T.Failed() {
			e.shared.shown.Do(e.showWorld)
		}
		stop()
	})
}

// reviewOutput fails the test for a process that broke down, and shows a failed test what the process said.
func (e *Env) reviewOutput(cmd *exec.Cmd, said string) {
	switch {
	case strings.Contains(said, "DATA RACE") || strings.Contains(said, "panic"):
		e.T.Errorf("%v broke down:\n%s", cmd.Args, said)
	case e.T.Failed() && said != "":
		e.T.Logf("%v said:\n%s", cmd.Args, said)
	}
}

func (e *Env) showWorld() {
	var out strings.Builder
	fmt.Fprintf(&out, "-- roster\n%s\n", e.inspect(Binary, "agents"))
	e.writeLogs(&out)
	if withTmux := e.shared.withTmux; withTmux != nil {
		withTmux.writePanes(&out)
	}
	e.T.Logf("the world in %s:\n%s", e.Root, out.String())
}

func (e *Env) writeLogs(out io.Writer) {
	paths, _ := filepath.Glob(e.Log("*"))
	for _, path := range paths[:min(len(paths), shownLogs)] {
		fmt.Fprintf(out, "-- the end of %s\n", filepath.Base(path))
		for _, line := range lastLines(path) {
			fmt.Fprintf(out, "%.*s\n", shownWidth, line)
		}
	}
}

func lastLines(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return []string{err.Error()}
	}
	defer file.Close()
	const tailSize = 64 << 10
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-tailSize), tailSize))
	lines := strings.Split(strings.TrimSuffix(string(tail), "\n"), "\n")
	return lines[max(0, len(lines)-shownLines):]
}

func (e *Env) writePanes(out io.Writer) {
	tmux := filepath.Join(e.Bin, "tmux")
	const format = "#{pane_id} #{session_name}:#{window_name} title=#{pane_title} dead=#{pane_dead} #{pane_start_command}"
	panes := strings.Split(e.inspect(tmux, e.tmuxArgs("list-panes", "-a", "-F", format)...), "\n")
	for _, pane := range panes[:min(len(panes), shownPanes)] {
		fmt.Fprintf(out, "-- tmux: %s\n", pane)
		if id, _, _ := strings.Cut(pane, " "); strings.HasPrefix(id, "%") {
			screen := e.inspect(tmux, e.tmuxArgs("capture-pane", "-p", "-t", id)...)
			fmt.Fprintln(out, blankLines.ReplaceAllString(screen, "\n\n"))
		}
	}
}

// inspect returns all that a program prints. It gives up soon, since what failed the test may hang it too.
func (e *Env) inspect(program string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = e.With("EARSHOT_TMUX=off", "EARSHOT_DIR="+e.Dir).Environ()
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		out = fmt.Appendf(out, "(%v)", err)
	}
	return strings.TrimRight(string(out), "\n")
}
