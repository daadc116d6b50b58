package team

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
)

const consentRecords = "consents"

// digest also covers the checkout, since the same words run other scripts in another.
func (f *File) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Path, f.text, f.includes)))
}

// Consent reports whether the person has agreed to the file as it is, and whether to any earlier form of it.
func (t Team) Consent(f *File) (isGiven, wasGiven bool) {
	var digest string
	err := t.private().Read(consentRecords, t.recordName(), &digest)
	return err == nil && digest == f.digest(), err == nil
}

// checkConsent refuses a saved command of the file's, unless the file that it came from is the one agreed to. `up --yes` saves one too.
func (t Team) checkConsent(m Member) error {
	var digest string
	if !m.IsFromFile || t.private().Read(consentRecords, cli.ShortID(m.Team), &digest) == nil && digest == m.FileDigest {
		return nil
	}
	return refusal.Errorf("the last command of %s came from %s, and needs your consent: run `earshot up %s` in its repository, or give a command after --",
		m.Name, FileName, m.PlainName)
}

// RecordConsent notes that the person has agreed to the file.
func (t Team) RecordConsent(f *File) error {
	return t.private().Write(consentRecords, t.recordName(), f.digest())
}

// Describe returns all that the file would run and tell, as inert text. No part of it can pass for a line of earshot's own.
func (f *File) Describe(width int) string {
	var out strings.Builder
	field := func(label, text string) {
		if text == "" {
			return
		}
		for _, row := range rows(visible(text), max(width-14, 20)) {
			fmt.Fprintf(&out, "  %-8s │ %s\n", label, row)
			label = ""
		}
	}
	for _, m := range f.Members {
		if m.Role != "" || m.About != "" || len(m.Groups) > 0 {
			fmt.Fprintf(&out, "\n%s is given\n", m.Name)
		}
		field("role", m.Role)
		if m.About != AboutFrom(m.Role) {
			field("about", m.About)
		}
		field("groups", strings.Join(m.Groups, ", "))
	}
	if strings.TrimSpace(f.includes) != "" && slices.ContainsFunc(f.Members, func(m Member) bool { return m.Worktree != "" }) {
		fmt.Fprintf(&out, "\nA new worktree gets a copy of the ignored files that %s names\n", short(filepath.Join(filepath.Dir(f.Path), includeName)))
		field("patterns", strings.TrimSpace(f.includes))
	}
	// The commands come last, so that no long role pushes them off the screen.
	for _, m := range f.Members {
		fmt.Fprintf(&out, "\n%s runs\n", m.Name)
		field("command", render.ShellWords(m.Args...))
		field("folder", short(m.Dir))
		if m.Worktree != "" {
			field("worktree", "on the branch "+branchOf(m.Worktree)+", which git checks out with its hooks")
		}
		field("setup", render.ShellWords(m.Setup...))
	}
	return out.String()
}

// visible also spells out the characters that a model reads and a terminal does not show.
func visible(text string) string {
	var out strings.Builder
	for _, r := range render.Inert(text) {
		if render.IsInvisible(r) && r != '\n' {
			fmt.Fprintf(&out, `\u{%x}`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// rows drops repeated empty ones, which could push the rest off the screen.
func rows(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(text, "\n") {
		for row := range strings.SplitSeq(ansi.Wrap(line, width, ""), "\n") {
			rows = append(rows, strings.TrimRightFunc(row, unicode.IsSpace))
		}
	}
	return slices.CompactFunc(rows, func(a, b string) bool { return a == "" && b == "" })
}
