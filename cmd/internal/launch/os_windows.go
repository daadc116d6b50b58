package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// These are never reached, since [Launcher.Run] refuses on Windows.

func runInForeground(context.Context, *exec.Cmd) (int, error) { return 0, errors.ErrUnsupported }

func createPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func openPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
