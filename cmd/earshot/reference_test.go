package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"earshot/cmd/internal/state"
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// rowsByName maps the first word of each piece of code in a table's first column to the cells of its row.
func rowsByName(page string) map[string][]string {
	name := regexp.MustCompile("`([a-z<][a-z_>]*)[ `]")
	rows := map[string][]string{}
	for line := range strings.Lines(page) {
		cells := strings.Split(line, "|")
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		for _, match := range name.FindAllStringSubmatch(cells[1], -1) {
			rows[match[1]] = cells[1:]
		}
	}
	return rows
}

func TestTheReferenceHasEachCommandAndFlagAndNoOther(t *testing.T) {
	rows := rowsByName(readPage(t, "commands.md"))
	ownPages := map[string]string{"setup": "setup.md", "serve": "http.md", "link": "link.md"}
	flagName := regexp.MustCompile("`--([a-z-]+)")
	for _, command := range new(app).rootCommand().Commands() {
		if command.GroupID == "" { // hidden, or cobra's own
			continue
		}
		row, isListed := rows[command.Name()]
		if !isListed {
			t.Errorf("commands.md lacks the command %s", command.Name())
		}
		delete(rows, command.Name())
		text := strings.Join(row, "|")
		if page, hasOne := ownPages[command.Name()]; hasOne {
			text = strings.Join(regexp.MustCompile("(?m)^\\| `--[^|]*").FindAllString(readPage(t, page), -1), "")
		}
		var documented []string
		for _, match := range flagName.FindAllStringSubmatch(text, -1) {
			documented = append(documented, match[1])
			if command.Flag(match[1]) == nil {
				t.Errorf("%s has no flag --%s", command.Name(), match[1])
			}
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !slices.Contains(documented, flag.Name) {
				t.Errorf("the reference lacks %s --%s", command.Name(), flag.Name)
			}
		})
	}
	for name := range rows {
		t.Errorf("there is no command %s", name)
	}
}

func TestTheReferenceHasEachSettingWithItsDefaultAndNoOther(t *testing.T) {
	rows := rowsByName(readPage(t, "settings.md"))
	delete(rows, "<cli>_cmd")
	for _, key := range state.Keys() {
		if strings.HasSuffix(key.Name, "_cmd") {
			continue
		}
		row, isListed := rows[key.Name]
		delete(rows, key.Name)
		if !isListed {
			t.Errorf("settings.md lacks %s", key.Name)
		} else if key.Default != "" && strings.Trim(row[1], " `") != key.Default {
			t.Errorf("the default of %s is %s, and not%s", key.Name, key.Default, row[1])
		}
	}
	for name := range rows {
		t.Errorf("there is no setting %s", name)
	}
}
