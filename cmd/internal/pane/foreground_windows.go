package pane

import (
	"context"
	"errors"
	"os/exec"
)

// runInForeground is never reached, since [Manager.Run] refuses on Windows.
func runInForeground(context.Context, *exec.Cmd) (int, error) { return 0, errors.ErrUnsupported }
