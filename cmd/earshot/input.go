package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"earshot/cmd/internal/refusal"
	"earshot/mesh"
)

// textInput is where the text of send, ask or ping comes from.
type textInput struct {
	appendStdin bool // --stdin
	// stdinUnread is set while the command has left stdin alone and has not said so.
	stdinUnread bool
}

func (a *app) addStdinFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.input.appendStdin, "stdin", false, "append stdin to the text, after a blank line")
}

// readText joins the arguments or, if there are none or only "-", reads stdin.
// It takes both only with --stdin, since a shell loop's own input must not be swallowed.
func (a *app) readText(args []string) (string, error) {
	text := strings.Join(args, " ")
	if len(args) == 0 || text == "-" {
		return readStdin()
	}
	if !a.input.appendStdin {
		a.input.stdinUnread = true
		a.warnOfUnreadStdin()
		return text, nil
	}
	more, err := readStdin()
	if text == "" || more == "" {
		return text + more, err
	}
	return text + "\n\n" + more, err
}

// readStdin stops just past the limit of a message, which is then refused.
func readStdin() (string, error) {
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Type the text, then Ctrl-D on a line of its own.")
	}
	const bom = "\ufeff"
	text, err := io.ReadAll(io.LimitReader(os.Stdin, int64(mesh.MaxText+len(bom)+1)))
	if err != nil {
		return "", fmt.Errorf("cannot read the text from stdin: %w", err)
	}
	return strings.TrimPrefix(string(text), bom), nil
}

// warnOfUnreadStdin warns at most once. It is called again as the command ends,
// because a pipe's writer may have been slower to start than earshot.
func (a *app) warnOfUnreadStdin() {
	if a.input.stdinUnread && stdinLooksIntended() {
		a.input.stdinUnread = false
		a.warn("stdin was not read, because the text is an argument: add --stdin to append it, or </dev/null to leave it out")
	}
}

// stdinLooksIntended reports whether somebody seems to be giving this command input.
// An empty pipe counts only at a terminal, since many programs give one to every child.
func stdinLooksIntended() bool {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
		return false
	case info.Mode().IsRegular():
		offset, err := os.Stdin.Seek(0, io.SeekCurrent)
		return err == nil && offset < info.Size()
	case info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0:
		return isTerminal(os.Stderr) || bytesInPipe(os.Stdin) > 0
	}
	return false
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// checkQuoting catches an address that the shell has split or expanded.
func checkQuoting(args []string) error {
	if len(args) > 2 && strings.HasSuffix(args[0], ",") {
		return refusal.Errorf("the address %q ends in a comma: write the list without spaces, or quote it", args[0])
	}
	if startsWithExpandedStar(args) {
		return refusal.Errorf("the shell turned * into this folder's file names: write '*' in quotes, or all")
	}
	return nil
}

func startsWithExpandedStar(args []string) bool {
	files, _ := filepath.Glob("[^.]*")
	if len(files) < 2 || len(args) < len(files) {
		return false
	}
	first := slices.Sorted(slices.Values(args[:len(files)])) // a shell sorts by its locale
	return slices.Equal(files, first)
}
