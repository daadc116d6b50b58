package ident

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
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

func TestWorktreesAndClonesShareAProject(t *testing.T) {
	root := t.TempDir()
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = root, []string{"HOME=" + root}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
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
	want := Project{Name: "store", Key: "example.com/acme/store", Folder: "my-shop"}
	if got := FindProject(filepath.Join(root, "fix")); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for written, sees := range map[string]bool{"git@example.com:acme/store": true, "Store": true, "git@example.com:rival/store": false, "other": false, "": true} {
		if ParseProject(written).Matches(want) != sees {
			t.Errorf("%q sees it: want %v", written, sees)
		}
	}
}
