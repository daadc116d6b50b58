package pane

import (
	"errors"
	"os"
)

// Run is refused on Windows.

func createPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func openPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
