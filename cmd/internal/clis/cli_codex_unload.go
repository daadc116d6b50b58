package clis

import (
	"fmt"
	"regexp"
	"strings"

	"earshot/cmd/internal/configfile"
)

const (
	codexUnloadKey  = "thread_unload_delay_secs"
	codexUnloadLine = codexUnloadKey + " = 0"
	// codexUnloadMark tells --remove that the line is not the user's own.
	codexUnloadMark = " # from `earshot setup --codex-unload`"
)

// codexUnloadDelay returns the user's setting, or nil.
func codexUnloadDelay(config *configfile.File) (*float64, error) {
	var seconds *float64
	_, err := config.Get(configfile.Path{codexUnloadKey}, &seconds)
	return seconds, err
}

// codexUnloading changes a setting that is the user's own and not only about earshot, so only when asked to.
type codexUnloading struct{}

func (codexUnloading) change() Change {
	return Change{What: codexUnloadLine + " (in force once Codex's daemon restarts)", File: codexConfig()}
}

func (codexUnloading) add(file *configfile.File, chosen choices) error {
	if !chosen.optIn {
		return nil
	}
	seconds, err := codexUnloadDelay(file)
	if err != nil || seconds != nil && *seconds == 0 {
		return err
	}
	if seconds != nil {
		return fmt.Errorf("it sets %s to %v, which setup could not give back", codexUnloadKey, *seconds)
	}
	if err := file.Set(configfile.Path{codexUnloadKey}, 0); err != nil {
		return err
	}
	file.Replace(writtenUnloadLine.ReplaceAllLiteralString(file.Text(), codexUnloadLine+codexUnloadMark))
	return nil
}

var writtenUnloadLine = regexp.MustCompile(`\b` + codexUnloadLine + `\b`)

func (codexUnloading) remove(file *configfile.File, _ choices) error {
	if !strings.Contains(file.Text(), codexUnloadLine+codexUnloadMark) {
		return nil
	}
	return file.Remove(configfile.Path{codexUnloadKey})
}
