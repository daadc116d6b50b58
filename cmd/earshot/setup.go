package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"earshot/cmd/internal/clis"
)

func (a *app) setupCommand() *cobra.Command {
	setup := clis.Setup{Out: os.Stdout}
	command := &cobra.Command{
		Use:   "setup [CLI...]",
		Short: "Register earshot with your agent CLIs",
		Long: "Register earshot with the named CLIs, or with all that are installed, and approve its messaging tools.\n" +
			"It knows " + strings.Join(clis.Names(), ", ") + ".\n" +
			"EARSHOT_DIR and the other settings in force now are passed on: run it again after you change them.",
		Example:   "  earshot setup\n  earshot setup codex --dry-run\n  earshot setup --remove",
		ValidArgs: clis.Names(),
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			if setup.Binary, err = ownPath(); err != nil {
				return err
			}
			a.warnOfOldServer()
			if err := setup.Run(interruptible(ctx), args); err != nil {
				return err
			}
			if !setup.DryRun && !setup.Remove {
				fmt.Print("\nNext, start or restart each CLI and tell it: Join earshot as NAME.\n" +
					"Then tell one: Ask NAME to review my change. `earshot attach` shows them talk.\n")
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&setup.DryRun, "dry-run", false, "only print what would change")
	command.Flags().BoolVar(&setup.Remove, "remove", false, "take earshot out of the CLIs' settings; messages stay")
	return command
}

// ownPath keeps a link such as Homebrew's, which outlasts the version behind it.
func ownPath() (string, error) {
	if path, err := exec.LookPath(os.Args[0]); err == nil {
		return filepath.Abs(path)
	}
	return os.Executable()
}
