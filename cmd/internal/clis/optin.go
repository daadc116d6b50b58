package clis

import (
	"strings"

	"earshot/cmd/internal/configfile"
)

// An optIn is a switch in a CLI's settings that its bell needs. It changes more than
// earshot's part, so setup turns it on only when asked to.
type optIn struct {
	file string
	path configfile.Path
	// record is a file of earshot's own, which tells --remove that setup turned the switch on, and what it was before.
	record string
}

// steps are in this order because the record is made from the old setting, and removed after it is used.
func (o optIn) steps() []step { return []step{optInRecord{o}, o} }

func (o optIn) isOn() bool {
	var on bool
	_, _ = configfile.Read(o.file, o.path, &on) // the CLI reports a bad file itself
	return on
}

func (o optIn) change() Change { return Change{What: o.path.String() + " = true", File: o.file} }

func (o optIn) add(file *configfile.File, chosen choices) error {
	if !chosen.optIn || o.isOn() {
		return nil
	}
	return file.Set(o.path, true)
}

const (
	wasUnset = "It was not set."
	wasFalse = "It was false."
)

func (o optIn) remove(file *configfile.File, _ choices) error {
	record, err := configfile.Load(o.record)
	if err != nil || !strings.Contains(record.Text(), ownFileMark) {
		return err
	}
	var isOn bool
	_, err = file.Get(o.path, &isOn)
	switch {
	case err != nil || !isOn:
		return err
	case strings.Contains(record.Text(), wasUnset):
		return removeWithEmptyTable(file, o.path)
	case strings.Contains(record.Text(), wasFalse):
		return file.Set(o.path, false)
	}
	return nil
}

type optInRecord struct{ optIn }

func (r optInRecord) change() Change {
	return Change{What: "a note of what " + r.path.String() + " was", File: r.record}
}

func (r optInRecord) add(file *configfile.File, chosen choices) error {
	if !chosen.optIn || r.isOn() {
		return nil
	}
	found, err := configfile.Read(r.file, r.path, new(any))
	if err != nil {
		return nil //nolint:nilerr // the next step reports it
	}
	before := wasUnset
	if found {
		before = wasFalse
	}
	note := ownFileMark + ", which turned on " + r.path.String() + ". " + before + "\n"
	return ownFile{content: func(choices) string { return note }}.add(file, chosen)
}

func (optInRecord) remove(file *configfile.File, chosen choices) error {
	return ownFile{}.remove(file, chosen)
}
