package clis

import (
	"context"
	"os/exec"
)

// Isolated prepares a program that has no terminal and no agent's identity, and whose whole process tree ends with ctx.
func Isolated(ctx context.Context, program string) *exec.Cmd { return command(ctx, program) }

// OwnCommand prepares one of earshot's commands, isolated so that it can outlive this process.
func OwnCommand(name string) (*exec.Cmd, error) {
	self, err := ownPath()
	if err != nil {
		return nil, err
	}
	return command(context.Background(), self, name), nil
}
