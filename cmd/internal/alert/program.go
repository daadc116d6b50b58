package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
	"earshot/logs"
)

// command prepares a program whose output is discarded, since that may repeat the message.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := cli.Command(ctx, program, args...)
	cmd.Env = append(cmd.Env, state.Notify.Variable()+"="+state.Off) // a program that writes to human must not call itself
	cmd.Dir, _ = os.UserHomeDir()                                    // the sender's folder may be gone by now
	return cmd
}

func runProgram(ctx context.Context, program string, alert told) error {
	cmd := command(ctx, program)
	cmd.Stdin = bytes.NewReader(logs.Encode(alert))
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s was ended after %.0f s: have it leave slow work to the background", program, timeLimit.Seconds())
	case cmd.ProcessState == nil:
		return fmt.Errorf("%s could not be started (%w): a script needs a first line such as #!/bin/sh, without a carriage return", program, errors.Unwrap(err))
	}
	return fmt.Errorf("%s failed (%w): to see why, run it yourself with an alert's JSON on stdin", program, err)
}

func checkProgram(program string) error {
	_, err := state.LookPath(program)
	if err != nil {
		return fmt.Errorf("%s cannot be run (%w): set notify to desktop, an ntfy topic's URL, or the path of an executable file, without arguments", program, errors.Unwrap(err))
	}
	return nil
}
