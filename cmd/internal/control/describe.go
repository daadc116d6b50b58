package control

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Line says in one short line what a dialog from a [Client] asks, for an alert.
func (d Dialog) Line() string {
	const longest = 200
	text := d.Content
	if len(d.Questions) > 0 {
		text = d.Questions[0].Text
	}
	if d.Kind == KindDiff {
		text = strings.TrimPrefix(text, filePrefix)
	}
	if d.Kind == KindTool {
		text = strings.Join(strings.Fields(text), " ")
	}
	first, _, hasMore := strings.Cut(strings.TrimSpace(text), "\n")
	if hasMore {
		first += " …"
	}
	return ansi.Truncate(d.Tool+": "+first, longest, "…")
}

// Arguments are those of a tool call. A route takes out the ones that it knows, and shows the rest as details, so that none goes unseen.
type Arguments map[string]json.RawMessage

// Take removes an argument, and reports whether it was there and fitted value.
func (a Arguments) Take(name string, value any) bool {
	isTaken := string(a[name]) != "null" && json.Unmarshal(a[name], value) == nil
	if isTaken {
		delete(a, name)
	}
	return isTaken
}

// Details lists the arguments that have a value, but for the named ones.
func (a Arguments) Details(except ...string) (details []string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		value := string(a[name])
		if value == "null" || slices.Contains(except, name) {
			continue
		}
		_ = json.Unmarshal(a[name], &value) // only a string loses its quotes
		details = append(details, name+": "+value)
	}
	return details
}

// Indented is the content of a dialog of [KindTool].
func Indented(input []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, input, "", "  ") != nil {
		return string(input)
	}
	return out.String()
}

const filePrefix = "File: "

// FileHeading begins a file's part of a diff.
func FileHeading(path string) string { return filePrefix + inertLine(path) + "\n" }

// Overwrites is the OnAllow of a diff that shows these files as new. It is empty if they are.
func Overwrites(paths ...string) string {
	var existing []string
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			existing = append(existing, path)
		}
	}
	if len(existing) == 0 {
		return ""
	}
	return "It replaces all that is now in " + strings.Join(existing, ", ") + "."
}

// FileDiff puts a FileHeading in place of the four lines that name the file, if the diff is of just one.
func FileDiff(path, diff string) string {
	lines := strings.SplitN(diff, "\n", 5)
	if len(lines) == 5 && strings.HasPrefix(lines[0], "Index: ") && strings.HasPrefix(lines[4], "@@") && !strings.Contains(lines[4], "\nIndex: ") {
		diff = lines[4]
	}
	return FileHeading(path) + diff
}

// Replacement is the diff of one text against another. The lines that they share at their ends stay as context.
func Replacement(before, after string) string {
	old, new := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	shared := min(len(old), len(new))
	head, tail := 0, 0
	for head < shared && old[head] == new[head] {
		head++
	}
	for head+tail < shared && old[len(old)-1-tail] == new[len(new)-1-tail] {
		tail++
	}
	var diff strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			diff.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	write(" ", old[:head])
	write("-", old[head:len(old)-tail])
	write("+", new[head:len(new)-tail])
	write(" ", old[len(old)-tail:])
	if before != "" && after != "" && strings.HasSuffix(before, "\n") != strings.HasSuffix(after, "\n") {
		diff.WriteString("\\ Only one of the two ends with a line break\n")
	}
	return diff.String()
}

// Message tells a model of a refusal.
func (a Answer) Message() string {
	if reason := strings.TrimSpace(a.Reason); reason != "" {
		return "The user refused this, and said: " + reason
	}
	return "The user refused this."
}
