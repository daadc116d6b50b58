package e2e

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"earshot/cmd/internal/testenv"
)

// TestCommands runs the sessions in testdata/script. Besides testscript's own commands they have:
//
//	exits CODE PROGRAM ARG...   runs a program that must exit with that code
//	grab VARIABLE               keeps the first id in the last output
func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(testenv.New(t).Environ(), "WORK="+env.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
				if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("want exit %s, got %v", args[0], exit)
				}
			},
			"grab": func(ts *testscript.TestScript, _ bool, args []string) {
				id := regexp.MustCompile(`[0-9A-Z]{26}`).FindString(ts.ReadFile("stdout"))
				ts.Setenv(args[0], id)
				if id == "" {
					ts.Fatalf("no id in the output")
				}
			},
		},
	})
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	checked := 0
	for line := range strings.Lines(e.Run("__complete", "")) {
		if command, _, listed := strings.Cut(line, "\t"); listed && command != "help" {
			checked++
			if !strings.Contains(e.Run(command, "--help"), "Examples:") {
				t.Errorf("%s has no example", command)
			}
		}
	}
	if checked < 12 {
		t.Errorf("only %d commands are listed", checked)
	}
}
