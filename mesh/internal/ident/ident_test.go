package ident

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"earshot/mesh/mail"
)

func TestNamesHaveOneSpelling(t *testing.T) {
	for written, want := range map[string]string{
		" @Bob\r\n": "bob", "Code  Reviewer": "code-reviewer", "Jose\u0301": "josé", "審査員": "審査員", "हिन्दी": "हिन्दी",
		"\ufeffann": "ann", "7.of_9": "7.of_9", "Ann@Desk": "ann@desk", "console": "console", strings.Repeat("a", 128): strings.Repeat("a", 128),

		"": "", "@": "", "..": "", "../x": "", "a/b": "", `a\b`: "", "-a": "", "a,b": "", "a\x1b": "", "a\u202e": "", "\xff": "",
		"NUL": "", "com1.txt": "", "a@": "", "a@b@c": "", strings.Repeat("a", 129): "", strings.Repeat("é", 65): "",
	} {
		if got, err := ParseName(written); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseName(%q) = %q, %v; want %q", written, got, err, want)
		}
	}
	for _, reserved := range []string{"all", "Everyone", "changes", "human", "script", "ann@desk"} {
		if _, err := ParseAgent(reserved); err == nil {
			t.Errorf("an agent can be called %q", reserved)
		}
	}
}

func TestTypos(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"bbo", "bob"}: true, {"bo", "bob"}: true, {"bobb", "bob"}: true, {"codx", "codex"}: true, {"c0dex", "codex"}: true, {"審査官", "審査員"}: true,
		{"worker-1", "worker-2"}: false, {"w1", "w12"}: false, {"bob2", "bob"}: false, {"w12", "w21"}: false, {"ann", "bob"}: false, {"bob-2", "bob"}: false,
	} {
		if OneTypoApart(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

// gitIn returns a function that runs git in a folder.
func gitIn(t *testing.T, root string) func(args ...string) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	return func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"}, args...)...)
		cmd.Dir, cmd.Env = root, []string{"HOME=" + root, "PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
}

func TestEveryLayoutGivesARepositoryItsOwnProject(t *testing.T) {
	root := t.TempDir()
	git := gitIn(t, root)
	git("init", "seed")
	git("-C", "seed", "commit", "--allow-empty", "-m", "start")
	for _, bare := range []string{"shop/.bare", "blog/.bare", "wiki/.git", "docs/docs.git"} {
		git("clone", "--bare", "seed", bare)
		git("-C", bare, "remote", "remove", "origin")
		git("-C", bare, "worktree", "add", "../work")
	}
	git("clone", "shop/.bare", "copy")
	for _, top := range []string{"one", "two"} {
		git("init", top+"/app")
		git("-C", top+"/app", "remote", "add", "origin", "../store.git")
	}
	git("init", "apart")
	git("init", "--separate-git-dir", "apart/meta", "apart")
	git("-C", "one/app", "submodule", "add", filepath.Join(root, "seed"), "lib")

	at := func(dir string) mail.Project { return FindProject(filepath.Join(root, dir)) }
	for dir, want := range map[string]string{
		"shop/work": "shop", "blog/work": "blog", "wiki/work": "wiki", "docs/work": "docs", "copy": "shop", "apart": "apart", "one/app": "store", "one/app/lib": "seed",
	} {
		if got := at(dir).Name; got != want {
			t.Errorf("%s is called %q, want %q", dir, got, want)
		}
	}
	if at("one/app").Is(at("two/app")) {
		t.Errorf("two repositories are both %+v", at("one/app"))
	}
	stored := mail.Project{Name: "bare", Key: at("shop/work").Key, Folder: "bare"}
	if !stored.Is(at("shop/work")) || stored.Is(at("blog/work")) {
		t.Errorf("what an earlier version recorded, %+v, is not shop alone", stored)
	}
}

func TestWorktreesAndClonesShareAProject(t *testing.T) {
	root := t.TempDir()
	git := gitIn(t, root)
	git("init", "My Shop")
	git("-C", "My Shop", "commit", "--allow-empty", "-m", "start")
	git("-C", "My Shop", "worktree", "add", "../fix")
	if err := os.Mkdir(filepath.Join(root, "fix", "deep"), 0o700); err != nil {
		t.Fatal(err)
	}
	main := FindProject(filepath.Join(root, "My Shop"))
	if worktree := FindProject(filepath.Join(root, "fix", "deep")); main.Name != "my-shop" || worktree != main {
		t.Errorf("main is %+v, its worktree %+v", main, worktree)
	}

	git("-C", "My Shop", "remote", "add", "origin", "https://me:secret@example.com:8443/Acme/Store.git")
	want := mail.Project{Name: "store", Key: "example.com/acme/store", Path: main.Key, Folder: "my-shop"}
	if got := FindProject(filepath.Join(root, "fix")); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for written, sees := range map[string]bool{"git@example.com:acme/store": true, "Store": true, "git@example.com:rival/store": false, "other": false, "": true} {
		if ParseProject(written).Matches(want) != sees {
			t.Errorf("%q sees it: want %v", written, sees)
		}
	}
}

func TestAnEmptyGitFolderIsNoRepository(t *testing.T) {
	root := t.TempDir()
	gitIn(t, root)("init", "shop")
	for dir, want := range map[string]string{".": "", "shop/docs": "shop"} {
		if err := os.MkdirAll(filepath.Join(root, dir, ".git"), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := FindProject(filepath.Join(root, dir)).Name; got != want {
			t.Errorf("%s is in the project %q, want %q", dir, got, want)
		}
	}
}
