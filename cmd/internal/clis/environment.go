package clis

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
)

// program returns the path of the CLI: its setting's, else a located installation's, else the PATH's.
func (c *cli) program() (string, error) { return c.programWith(nil) }

// programWith is program with variables, as KEY=VALUE, that override this process's.
func (c *cli) programWith(env []string) (string, error) {
	variable := c.programKey.Variable()
	chosen := c.programKey.Current().Value
	for _, pair := range env {
		if value, found := strings.CutPrefix(pair, variable+"="); found {
			chosen = value
		}
	}
	if chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s cannot be run: %w; set %s, or %s in %s, to the path of its program, without arguments",
				c.title, err, variable, c.programKey.Name, state.SettingsFile())
		}
		return path, nil
	}
	if c.locate != nil {
		if path := c.locate(); path != "" {
			return path, nil
		}
	}
	for _, name := range c.programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or set %s to the path of its program", c.title, variable)
}

// isInstalled also counts a CLI whose setting names a missing program, so that the mistake is reported.
func (c *cli) isInstalled() bool {
	_, err := c.program()
	return err == nil || c.programKey.Current().Value != ""
}

// AnonymousEnviron is this process's environment without its agent's name and
// without the means to ring its session.
func AnonymousEnviron() []string {
	private := []string{"EARSHOT_NAME"}
	for _, c := range supported {
		private = append(private, c.sessionVariables...)
	}
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.Contains(private, key)
	})
}

// command prepares a program that has an anonymous environment, and whose whole process tree ends with ctx.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, program, args...)
	cmd.Env = AnonymousEnviron()
	return cmd
}

// home returns a path in the user's home folder.
func home(elements ...string) string {
	dir, _ := os.UserHomeDir() // Setup refuses to run without one
	return filepath.Join(dir, filepath.Join(elements...))
}

// envOr returns a variable's value, if it has one.
func envOr(variable, fallback string) string { return cmp.Or(os.Getenv(variable), fallback) }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// filesIn lists the paths in a folder that match a pattern. The folder's own name is no part of that.
func filesIn(dir, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
	for i, name := range found {
		found[i] = filepath.Join(dir, name)
	}
	return found
}
