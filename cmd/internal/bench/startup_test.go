//go:build full

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
)

func BenchmarkStartUp(b *testing.B) {
	const rounds = 500
	e := testenv.New(b)
	e.Connect(testenv.Peer{Name: "gemini-cli-mcp-client"}, e.Command("mcp", "--name", "bob"))
	hook := func() *exec.Cmd {
		command := e.Command("hook")
		command.Stdin = strings.NewReader(`{"hook_event_name":"AfterTool","session_id":"one"}`)
		return command
	}
	testenv.Eventually(b, "a hook reaches the server", func() bool { return e.Finish(hook()).Stderr == "" })

	empty, sdk, libraries := baselineProgram(b, "empty"), baselineProgram(b, "sdk"), baselineProgram(b, "libraries")
	rows := []struct {
		figure  string
		command func() *exec.Cmd
		took    samples
	}{
		{figure: "start-up of an empty Go program", command: func() *exec.Cmd { return e.Program(empty) }},
		{figure: "of one that only imports go-sdk", command: func() *exec.Cmd { return e.Program(sdk) }},
		{figure: "and also NATS, Bubble Tea and YAML", command: func() *exec.Cmd { return e.Program(libraries) }},
		{figure: "earshot --version", command: func() *exec.Cmd { return e.Command("--version") }},
		{figure: "earshot hook, until its server has answered", command: hook},
	}
	for range rounds {
		for i, row := range rows {
			rows[i].took = append(row.took, running(e, row.command()))
		}
	}
	for _, row := range rows {
		fmt.Printf("%-44s %v   %.2fx the empty program, %.2fx go-sdk\n", row.figure, row.took, row.took.over(rows[0].took), row.took.over(rows[1].took))
	}
}

// baselineProgram builds a program in testdata as earshot itself is built.
func baselineProgram(b *testing.B, name string) string {
	path := filepath.Join(b.TempDir(), name)
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./testdata/"+name).CombinedOutput()
	if err != nil {
		b.Fatalf("building %s: %v\n%s", name, err, out)
	}
	return path
}

// running times a program, which must succeed without a complaint.
func running(e *testenv.Env, command *exec.Cmd) time.Duration {
	var outcome testenv.Outcome
	took := timed(func() { outcome = e.Finish(command) })
	if outcome.Code != 0 || outcome.Stderr != "" {
		e.T.Fatalf("%v: %+v", command.Args, outcome)
	}
	return took
}
