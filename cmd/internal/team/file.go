package team

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/launch"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/render"
)

// The files of a team, at the top of the main checkout.
const (
	FileName    = "earshot.toml"
	includeName = ".worktreeinclude"
)

// A File is a team's file, and its list of ignored files, as they were at one moment.
// They are read once, so that what is shown, agreed to and run is the same.
type File struct {
	Path    string
	Members []Member

	text, includes string
}

// ReadFile returns nil if the place has no file, or an empty one, as in `earshot up > earshot.toml`.
func (p Place) ReadFile() (*File, error) {
	f := &File{Path: filepath.Join(p.Main, FileName)}
	var err error
	f.text, err = readIfThere(f.Path)
	if err != nil || strings.TrimSpace(f.text) == "" {
		return nil, err
	}
	agents, err := parse(f.Path, f.text)
	if err != nil {
		return nil, err
	}
	f.includes, err = p.includes()
	if err != nil {
		return nil, err
	}
	for _, a := range agents {
		member, err := p.member(a, f.includes)
		if err != nil {
			return nil, err
		}
		member.FileDigest = f.digest()
		f.Members = append(f.Members, member)
	}
	return f, nil
}

// includes returns the patterns of the ignored files that a new worktree gets.
func (p Place) includes() (string, error) {
	path := filepath.Join(p.Main, includeName)
	text, err := readIfThere(path)
	if err == nil && strings.Contains(text, "\x00") {
		return "", refusal.Errorf("%s is not UTF-8 text: save it as that", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

// StrayFile returns a team's file that the person can see from a folder and that does not count, or "".
func (p Place) StrayFile(dir string) string {
	counted, _ := readText(filepath.Join(p.Main, FileName))
	for _, folder := range []string{dir, p.Here} {
		// The others are what an editor or a habit makes of the name.
		for _, name := range []string{FileName, "Earshot.toml", "." + FileName, FileName + ".txt"} {
			path := filepath.Join(folder, name)
			if text, err := readText(path); err == nil && text != counted {
				return path
			}
		}
	}
	return ""
}

func readIfThere(path string) (string, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

func (p Place) member(a *agent, includes string) (m Member, err error) {
	m = Member{launch.Command{
		Name:       a.name,
		PlainName:  a.name,
		Args:       a.command,
		Role:       a.role,
		About:      cmp.Or(a.about, AboutFrom(a.role)),
		Groups:     a.groups,
		Setup:      a.setup,
		Includes:   includes,
		Dir:        from(p.Main, cli.InHome(a.folder)),
		Team:       p.Key,
		IsFromFile: true,
	}}
	if a.worktree {
		m.Worktree, err = p.WorktreeOf(a.name)
		m.Dir = filepath.Join(m.Worktree, a.folder)
	}
	return m, err
}

// maxRole is in bytes. A CLI may cut short a hook's words that are much longer.
const maxRole = 8000

// ParseRole returns a role without outer space, and with plain line ends.
func ParseRole(written string) (string, error) {
	role := strings.TrimSpace(strings.ReplaceAll(written, "\r\n", "\n"))
	switch {
	case len(role) > maxRole:
		return "", refusal.Errorf("the role is over the limit of %d bytes: put the rest into a file, and have the role name that", maxRole)
	case !utf8.ValidString(role) || strings.Contains(role, "\x00"):
		return "", refusal.Errorf("the role is not UTF-8 text: give it as that")
	}
	return role, nil
}

// AboutFrom returns the start of a role, for the roster.
func AboutFrom(role string) string {
	const most = 100
	paragraph, _, _ := strings.Cut(role, "\n\n")
	about := []rune(strings.Join(strings.Fields(paragraph), " "))
	if len(about) > most {
		return strings.TrimSpace(string(about[:most-1])) + "…"
	}
	return string(about)
}

// Starter returns a file for the CLIs that are installed, or for Claude Code and Codex if none is.
func (p Place) Starter() string {
	var programs []string
	for _, c := range clis.Hosts {
		if i := slices.IndexFunc(c.Programs, cli.CanRun); i >= 0 && c.Host != nil {
			programs = append(programs, c.Programs[i])
		}
	}
	if len(programs) == 0 {
		programs = []string{"claude", "codex"}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "[agents.lead]\ncommand = [%q]\n", programs[0])
	out.WriteString("role = \"Plan, hand out the jobs, review and merge. Write no code yourself.\"\n")
	for _, program := range programs[min(1, len(programs)-1):] {
		fmt.Fprintf(&out, "\n[agents.%s-worker]\ncommand = [%q]\n", program, program)
		out.WriteString("role = \"Do the jobs that lead gives you. Commit your work, and answer with your branch.\"\n")
		out.WriteString("groups = [\"workers\"]\n")
		if p.worktrees != "" {
			out.WriteString("worktree = true\n")
		}
	}
	return out.String()
}

// short writes a path from the home folder.
func short(path string) string {
	if rest, isInHome := strings.CutPrefix(path, cli.Home()+string(os.PathSeparator)); isInHome {
		return "~" + string(os.PathSeparator) + render.ShellWords(rest)
	}
	return render.ShellWords(path)
}
