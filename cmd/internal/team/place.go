package team

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/refusal"
	"earshot/cmd/internal/state"
	"earshot/mesh"
)

// A Place is the repository that a team works in or, outside one, a folder.
type Place struct {
	// Key tells places apart. It is the real path of the git folder that all worktrees share, or that `git init` would make.
	Key string
	// Main is the main checkout, which has the team's file, and Here the one that the person is in.
	Main, Here string
	// worktrees is where the agents' own go. It is "" outside a repository.
	worktrees string
	project   mesh.Project
}

// Find returns the place that a folder lies in.
func Find(dir string) Place {
	here, git, common := mesh.FindCheckout(dir)
	if common == "" {
		dir = state.RealPath(dir)
		return Place{Key: filepath.Join(dir, ".git"), Main: dir, Here: dir}
	}
	p := Place{Key: common, Main: here, Here: here, project: mesh.FindProject(dir)}
	switch named := gitSetting(common, "worktree"); {
	case gitSetting(common, "bare") == "true":
		// The default branch's worktree stands in for the main one. It may change, and the others' place must not.
		p.Main = cmp.Or(defaultWorktree(common), here)
		p.worktrees = besideGitFolder(common)
		return p
	case filepath.Base(common) == ".git":
		p.Main = filepath.Dir(common)
	case git != common && named != "": // in a submodule's worktree
		p.Main = state.RealPath(from(common, named))
	}
	p.worktrees = p.Main + ".worktrees"
	return p
}

// besideGitFolder gives shop.worktrees for shop.git, and for shop/.bare.
func besideGitFolder(common string) string {
	if strings.HasPrefix(filepath.Base(common), ".") {
		common = filepath.Dir(common)
	}
	return strings.TrimSuffix(common, ".git") + ".worktrees"
}

// gitSetting reads a key as git itself writes it into a repository's config.
func gitSetting(common, key string) string {
	config, _ := readText(filepath.Join(common, "config")) // git reports a bad one
	for line := range strings.Lines(config) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
			return strings.Trim(value, " \t\r\n\"")
		}
	}
	return ""
}

// defaultWorktree returns the checkout of a bare repository's HEAD, or "".
func defaultWorktree(common string) string {
	wanted, _ := readText(filepath.Join(common, "HEAD"))
	for _, git := range cli.FilesIn(common, "worktrees/*") {
		head, _ := readText(filepath.Join(git, "HEAD"))
		if top := checkoutOf(git); head == wanted && cli.IsDir(top) {
			return top
		}
	}
	return ""
}

// checkoutOf returns the real path of the worktree that a folder in git's worktrees/ belongs to, or "".
func checkoutOf(git string) string {
	pointer, err := readText(filepath.Join(git, "gitdir"))
	if err != nil {
		return ""
	}
	return state.RealPath(filepath.Dir(from(git, strings.TrimSpace(pointer))))
}

// from resolves a path that may be relative to a folder.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// PlainName cuts the project's suffix from a name that the person has typed.
func (p Place) PlainName(name string) string {
	if p.project.Name == "" {
		return name
	}
	return strings.TrimSuffix(name, "."+p.project.Name)
}

// WorktreeOf returns the path of an agent's own checkout.
func (p Place) WorktreeOf(plainName string) (string, error) {
	if p.worktrees == "" {
		return "", refusal.Errorf("a worktree needs a git repository, and %s is in none: run `git init` and commit, or go without a worktree", p.Here)
	}
	return filepath.Join(p.worktrees, plainName), nil
}

const maxFile = 256 << 10

// readText reads a small file as UTF-8, or as its byte order mark says. A clone's link may lead to a device or a pipe.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", refusal.Errorf("%s is no plain file: make it one", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFile), unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return "", &fs.PathError{Op: "read", Path: path, Err: err}
	case info.Size() > maxFile:
		return "", refusal.Errorf("%s is over the limit of %d KiB: shorten it", path, maxFile>>10)
	}
	return string(content), nil
}
