package pane

import (
	"errors"
	"os/exec"
)

// runInForeground is never reached, since [Manager.Run] refuses on Windows.
func runInForeground(*exec.Cmd) (int, error) { return 0, errors.ErrUnsupported }
