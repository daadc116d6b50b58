package ident

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"earshot/logs/confined"
	"earshot/mesh/mail"
)

// FindProject returns the git repository that a directory lies in. Worktrees share one.
func FindProject(dir string) mail.Project {
	_, _, git := FindCheckout(dir)
	if git == "" {
		return mail.Project{}
	}
	return projectAt(git)
}

// commonDir returns the git folder that all worktrees share, to which a worktree's own points.
func commonDir(git string) string {
	if common, ok := readPointer(filepath.Join(git, "commondir"), ""); ok {
		git, _ = filepath.EvalSymlinks(common)
	}
	return git
}

// FindCheckout returns the top of the worktree that a directory lies in, its git folder, and the one that all worktrees share, or "".
func FindCheckout(dir string) (top, git, common string) {
	if dir == "" {
		return "", "", ""
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", "", ""
	}
	for {
		git := filepath.Join(dir, ".git")
		if target, ok := readPointer(git, "gitdir:"); ok {
			git = target
		}
		// Git goes by HEAD too. Codex's sandbox leaves an empty .git where it may write, as in /tmp.
		if _, err := os.Lstat(filepath.Join(git, "HEAD")); err == nil {
			git, _ = filepath.EvalSymlinks(git)
			return dir, git, commonDir(git)
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", "", ""
		}
		dir = parent
	}
}

// BranchIn returns the branch that is checked out in a git folder, or "" if none is.
func BranchIn(git string) string {
	if git == "" {
		return ""
	}
	head, _ := readRegular(filepath.Join(git, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !onBranch || branch == ".invalid" { // which stands there if the refs are kept in a table
		return ""
	}
	return Clip(branch, MaxName)
}

func projectAt(git string) mail.Project {
	key := git
	if filepath.Base(git) == ".git" {
		key = filepath.Dir(git)
	}
	top := topOf(git)
	folder := NameLike(strings.TrimSuffix(filepath.Base(top), ".git"))
	url := remoteOf(git)
	if strings.HasPrefix(url, "./") || strings.HasPrefix(url, "../") {
		url = filepath.Join(top, url)
	}
	if remote := remoteProject(url); remote.Name != "" {
		return mail.Project{Name: remote.Name, Key: remote.Key, Path: key, Folder: folder}
	}
	return mail.Project{Name: folder, Key: key, Folder: folder}
}

// topOf returns the folder that a repository is called after: the one above its git folder, unless that stands alone.
func topOf(git string) string {
	above := filepath.Dir(git)
	target, _ := readPointer(filepath.Join(above, ".git"), "gitdir:")
	target, _ = filepath.EvalSymlinks(target)
	if isHiddenGitDir(filepath.Base(git)) || target == git {
		return above
	}
	return git
}

func isHiddenGitDir(name string) bool { return name == ".git" || name == ".bare" }

// ParseProject accepts a repository as a person names it: by a directory in it, its remote or its name.
func ParseProject(written string) mail.Project {
	written = strings.TrimSpace(written)
	if filepath.IsAbs(written) {
		return cmp.Or(FindProject(written), mail.Project{Name: NameLike(filepath.Base(written))})
	}
	if strings.ContainsAny(written, ":@") {
		return remoteProject(written)
	}
	return mail.Project{Name: NameLike(path.Base(written))}
}

// readRegular waits for no pipe and reads no device, since an HTTP client can give any path.
func readRegular(file string) ([]byte, error) {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, err
	}
	return confined.Root(filepath.Dir(file)).Join(filepath.Base(file)).WithHardLinks().ReadFile()
}

// readPointer reads one of git's files that hold a path, which is relative to the file's folder.
func readPointer(file, prefix string) (string, bool) {
	content, err := readRegular(file)
	if err != nil {
		return "", false
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if filepath.IsAbs(target) {
		return target, true
	}
	return filepath.Join(filepath.Dir(file), target), true
}

// remoteOf returns the URL of origin, or else of the first remote.
func remoteOf(git string) (url string) {
	config, _ := readRegular(filepath.Join(git, "config"))
	section := ""
	for line := range strings.Lines(string(config)) {
		key, value, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case strings.HasPrefix(key, "["):
			section = key
		case key == "url" && section == `[remote "origin"]`:
			return strings.Trim(value, " \t\r\n\"")
		case key == "url" && url == "" && strings.HasPrefix(section, "[remote "):
			url = strings.Trim(value, " \t\r\n\"")
		}
	}
	return url
}

// remoteProject reduces the spellings of a remote to host/path, without any credentials.
func remoteProject(url string) mail.Project {
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = url
	}
	rest = rest[strings.LastIndex(rest, "@")+1:]
	if hasScheme {
		host, repository, _ := strings.Cut(rest, "/")
		host, _, _ = strings.Cut(host, ":")
		rest = host + "/" + repository
	} else {
		rest = strings.Replace(rest, ":", "/", 1)
	}
	key := strings.ToLower(strings.TrimSuffix(path.Clean(rest), ".git"))
	last := path.Base(key)
	if isHiddenGitDir(last) {
		last = path.Base(path.Dir(key))
	}
	if name := NameLike(last); name != "" {
		return mail.Project{Name: name, Key: Clip(key, 512)}
	}
	return mail.Project{}
}
