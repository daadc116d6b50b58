package setup

import (
	"strings"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

// An OptIn is a switch in a CLI's settings that its bell needs. It changes more than
// earshot's part, so setup turns it on only when asked to.
type OptIn struct {
	File string
	Path configfile.Path
	// Record is a file of earshot's own, which tells --remove that setup turned the switch on, and what it was before.
	Record string
}

// Steps are in this order because the record is made from the old setting, and removed after it is used.
func (o OptIn) Steps() []Step { return []Step{optInRecord{o}, o} }

// IsOn reports whether the switch is on, whoever turned it on.
func (o OptIn) IsOn() bool { return cli.SettingIn[bool](o.File, o.Path...) }

func (o OptIn) Change() Change { return Change{What: o.Path.String() + " = true", File: o.File} }

func (o OptIn) Add(file *configfile.File, chosen Choices) error {
	if !chosen.OptIn || o.IsOn() {
		return nil
	}
	return file.Set(o.Path, true)
}

const (
	wasUnset = "It was not set."
	wasFalse = "It was false."
)

func (o OptIn) Remove(file *configfile.File, _ Choices) error {
	record, err := configfile.Load(o.Record)
	if err != nil || !strings.Contains(record.Text(), OwnFileMark) {
		return err
	}
	var isOn bool
	_, err = file.Get(o.Path, &isOn)
	switch {
	case err != nil || !isOn:
		return err
	case strings.Contains(record.Text(), wasUnset):
		return removeWithEmptyTable(file, o.Path)
	case strings.Contains(record.Text(), wasFalse):
		return file.Set(o.Path, false)
	}
	return nil
}

type optInRecord struct{ OptIn }

func (r optInRecord) Change() Change {
	return Change{What: "a note of what " + r.Path.String() + " was", File: r.Record}
}

func (r optInRecord) Add(file *configfile.File, chosen Choices) error {
	if !chosen.OptIn || r.IsOn() {
		return nil
	}
	found, err := configfile.Read(r.File, r.Path, new(any))
	if err != nil {
		return nil //nolint:nilerr // the next step reports it
	}
	before := wasUnset
	if found {
		before = wasFalse
	}
	note := OwnFileMark + ", which turned on " + r.Path.String() + ". " + before + "\n"
	return OwnFile{Content: func(Choices) string { return note }}.Add(file, chosen)
}

func (optInRecord) Remove(file *configfile.File, chosen Choices) error {
	return OwnFile{}.Remove(file, chosen)
}
