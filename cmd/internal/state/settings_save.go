package state

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"earshot/cmd/internal/configfile"
)

// A line that setup writes ends in a comment that repeats its value, and then the line that it replaced:
//
//	wakes_per_hour = 120 # `earshot setup` saved 120, in place of: wakes_per_hour = 30
//
// So it can be undone with no record elsewhere, and a line whose value was edited since is the user's.
const (
	savedMark    = " # `earshot setup` saved "
	replacedMark = ", in place of: "
)

// Assignment returns the line that gives a key this value.
func (k *Key) Assignment(value string) string { return k.Name + " = " + k.literal(value) }

func (k *Key) literal(value string) string {
	if number, err := strconv.Atoi(value); err == nil && k == WakesPerHour {
		return strconv.Itoa(number)
	}
	return configfile.InlineTOML(value)
}

func (k *Key) savedLine(value string) string {
	return k.Assignment(value) + savedMark + k.literal(value)
}

// SaveSettings writes clean values into the file, all or none, and keeps its other bytes.
func SaveSettings(values map[*Key]string, dryRun bool) error {
	if isInEarshotsFolder(SettingsFile()) {
		return errors.New(exposed)
	}
	return editSettings(dryRun, func(file *configfile.File) error {
		if mistakes := parseSettings(file.Text()).Mistakes; len(mistakes) > 0 {
			return errors.New("it has a mistake, which `earshot check` shows")
		}
		for _, key := range keys {
			value, isGiven := values[key]
			if !isGiven {
				continue
			}
			if err := saveSetting(file, key, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func saveSetting(file *configfile.File, key *Key, value string) error {
	text := key.savedLine(value)
	old, exists := parseSettings(file.Text()).lines[key]
	if exists {
		if usersLine, _ := beforeSetup(key, old); usersLine != "" {
			text += replacedMark + usersLine
		}
	} else if err := file.Set(configfile.Path{key.Name}, value); err != nil {
		return err
	}
	replaceLine(file, parseSettings(file.Text()).lines[key], text)
	if after := parseSettings(file.Text()); len(after.Mistakes) > 0 || after.InFile(key) != value {
		return fmt.Errorf("%s cannot be written on one line of it", key.Name)
	}
	return nil
}

// UnsaveSettings undoes SaveSettings, and returns the values that it took out.
func UnsaveSettings(dryRun bool) (removed map[*Key]string, err error) {
	err = editSettings(dryRun, func(file *configfile.File) error {
		removed = map[*Key]string{}
		for _, key := range keys {
			saved := parseSettings(file.Text()).lines[key]
			usersLine, isSetups := beforeSetup(key, saved)
			if !isSetups {
				continue
			}
			removed[key] = saved.value
			if usersLine != "" {
				replaceLine(file, saved, usersLine)
			} else if err := file.Remove(configfile.Path{key.Name}); err != nil {
				return err
			}
		}
		return nil
	})
	return removed, err
}

// beforeSetup returns the user's own line: this one, or the one that setup replaced with it, or none.
func beforeSetup(key *Key, l line) (usersLine string, isSetups bool) {
	rest, isSetups := strings.CutPrefix(l.text, key.savedLine(l.value))
	replaced, hasReplaced := strings.CutPrefix(rest, replacedMark)
	if isSetups && (rest == "" || hasReplaced) {
		return replaced, true
	}
	return l.text, false
}

func replaceLine(file *configfile.File, old line, text string) {
	lines := strings.SplitAfter(file.Text(), "\n")
	lines[old.number-1] = strings.Replace(lines[old.number-1], old.text, text, 1)
	file.Rewrite(strings.Join(lines, ""))
}

func editSettings(dryRun bool, edit func(*configfile.File) error) error {
	file, err := configfile.Load(SettingsFile())
	if err != nil {
		return err
	}
	if err := edit(file); err != nil || !file.Changed() {
		return err
	}
	if dryRun {
		return file.Writable()
	}
	return file.Save()
}
