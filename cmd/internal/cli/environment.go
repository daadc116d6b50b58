package cli

import (
	"cmp"
	"context"
	"errors"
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

// Program returns the path of the CLI: its setting's, else a located installation's, else the PATH's.
func (c *Info) Program() (string, error) { return c.ProgramOr("") }

// ProgramOr is [Info.Program] with a value that overrides the setting, unless it is "".
func (c *Info) ProgramOr(override string) (string, error) {
	variable := c.ProgramKey.Variable()
	if chosen := cmp.Or(override, c.ProgramKey.Current().Value); chosen != "" {
		path, err := state.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s cannot be run: %w; set %s, or %s in %s, to the path of its program, without arguments",
				c.Title, err, variable, c.ProgramKey.Name, state.SettingsFile())
		}
		return path, nil
	}
	if c.Locate != nil {
		if path := c.Locate(); path != "" {
			return path, nil
		}
	}
	for _, name := range c.Programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or set %s to the path of its program", c.Title, variable)
}

// IsInstalled also counts a CLI whose setting names a missing program, so that the mistake is reported.
func (c *Info) IsInstalled() bool {
	_, err := c.Program()
	return err == nil || c.ProgramKey.Current().Value != ""
}

// AnonymousEnviron is this process's environment without its agent's name and
// without the means to ring its session. It also leaves out any variables that are given.
func AnonymousEnviron(without ...string) []string {
	private := append([]string{"EARSHOT_NAME"}, without...)
	for _, c := range defined {
		private = append(private, c.SessionVariables...)
	}
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.Contains(private, key)
	})
}

// Command prepares a program that has an anonymous environment, and whose whole process tree ends with ctx.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, program, args...)
	cmd.Env = AnonymousEnviron()
	return cmd
}

// StartOwn starts one of earshot's hidden commands, which may outlive this process, with more variables and an input.
// Even after an error, call wait to have it reaped.
func StartOwn(command string, env []string, input []byte) (wait func(), err error) {
	wait = func() {}
	self, err := process.OwnPath()
	if err != nil {
		return wait, err
	}
	cmd := Command(context.Background(), self, command)
	cmd.Env = append(cmd.Env, env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return wait, err
	}
	if err := cmd.Start(); err != nil {
		return wait, err
	}
	if len(input) > 0 {
		_, err = stdin.Write(input)
	}
	wait = func() { _ = cmd.Wait() } // it reports its own failure
	return wait, errors.Join(err, stdin.Close())
}

// Home returns a path in the user's home folder.
func Home(elements ...string) string {
	dir, _ := os.UserHomeDir() // Setup refuses to run without one
	return filepath.Join(dir, filepath.Join(elements...))
}

// EnvOr returns a variable's value, if it has one.
func EnvOr(variable, fallback string) string { return cmp.Or(os.Getenv(variable), fallback) }

// IsFile reports whether there is anything but a folder at a path.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// CanRun reports whether a program is at a path, or on the PATH.
func CanRun(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// FilesIn lists the paths in a folder that match a pattern. The folder's own name is no part of that.
func FilesIn(dir, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
	for i, name := range found {
		found[i] = filepath.Join(dir, name)
	}
	return found
}

// InHome expands a leading ~, which no shell has done for a path in a CLI's settings.
func InHome(name string) string {
	path, _ := state.ExpandHome(name) // as in Home
	return path
}

// UsualFolders are ~/.codex, ~/.codex-work and the like.
func (c *Info) UsualFolders() []string { return FilesIn(Home(), "."+c.Name+"*") }
