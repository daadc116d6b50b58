package codex

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
	"earshot/internal/lazy"
)

const (
	unloadKey  = "thread_unload_delay_secs"
	unloadLine = unloadKey + " = 0"
	// unloadMark tells --remove that the line is not the user's own.
	unloadMark = " # from `earshot setup --codex-unload`"
)

// unloadsWithin is how long the daemon may keep an idle thread that no terminal has open.
func unloadsWithin() time.Duration {
	const usual, leeway = 60, 15
	seconds := cmp.Or(cli.SettingIn[float64](userConfig(), unloadKey), usual) // a running daemon may not yet know of a 0
	return time.Duration(seconds+leeway) * time.Second
}

// unloading changes a setting that is the user's own and not only about earshot, so only when asked to.
type unloading struct{}

func (unloading) Change() setup.Change {
	return setup.Change{What: unloadLine + " (in force once Codex's daemon restarts)", File: userConfig()}
}

func (unloading) Add(file *configfile.File, chosen setup.Choices) error {
	if !chosen.OptIn {
		return nil
	}
	var seconds *float64
	_, err := file.Get(configfile.Path{unloadKey}, &seconds)
	if err != nil || seconds != nil && *seconds == 0 {
		return err
	}
	if seconds != nil {
		return fmt.Errorf("it sets %s to %v, which setup could not give back", unloadKey, *seconds)
	}
	if err := file.Set(configfile.Path{unloadKey}, 0); err != nil {
		return err
	}
	file.Replace(writtenUnloadLine().ReplaceAllLiteralString(file.Text(), unloadLine+unloadMark))
	return nil
}

var writtenUnloadLine = lazy.Regexp(`\b` + unloadLine + `\b`)

func (unloading) Remove(file *configfile.File, _ setup.Choices) error {
	if !strings.Contains(file.Text(), unloadLine+unloadMark) {
		return nil
	}
	return file.Remove(configfile.Path{unloadKey})
}
