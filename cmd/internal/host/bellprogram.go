package host

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
	"earshot/mesh"
)

// bellProgramWait is how long the user's program may take to ring.
const bellProgramWait = 10 * time.Second

// A BellProgram is the user's own way of waking a CLI. It reads the bell's sentence on stdin, and exits 0 if it has rung.
type BellProgram struct {
	// Path is a file's, or a name on the PATH.
	Path string
	// Agent returns the name of the agent to wake.
	Agent func() string
}

// Check says why the program cannot be run.
func (p BellProgram) Check() error {
	if _, err := state.LookPath(cli.InHome(p.Path)); err != nil {
		return fmt.Errorf("the program of --bell cannot be run (%w): give the path of an executable file, without arguments, and restart the CLI", err)
	}
	return nil
}

func (p BellProgram) route() mesh.Route {
	if err := p.Check(); err != nil {
		return NoBell(err.Error())
	}
	return mesh.Route{Name: "command", Why: "The program " + p.Path + " is given each bell, to start a turn with.", Ring: p.ring, IgnoresDialogs: true}
}

func (p BellProgram) ring(ctx context.Context, bell string) error {
	ctx, cancel := context.WithTimeout(ctx, bellProgramWait)
	defer cancel()
	cmd := process.Command(ctx, cli.InHome(p.Path))
	// Unlike a one-shot run, it needs what leads to this session, such as TMUX_PANE.
	cmd.Env = append(os.Environ(), "EARSHOT_NAME="+p.Agent())
	cmd.Stdin = strings.NewReader(bell + "\n")
	_, err := process.Output(cmd)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the bell program %s was ended after %v; it must exit once it has rung", p.Path, bellProgramWait)
	}
	return fmt.Errorf("the bell program %s did not ring (%w)", p.Path, err)
}
