package team

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = `[agents.lead]
command = ["claude"]
role = """
Plan.
Merge.
"""

[agents.back-end]
command = ["codex", "-m", "a b"]
groups = ["workers"]
worktree = true
`

func read(t *testing.T, dir, text string) (*File, error) {
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Place{Main: dir, worktrees: "/trees"}.ReadFile()
}

// meansTheSame leaves out the digest, which goes by the bytes.
func meansTheSame(a, b Member) bool {
	a.FileDigest = b.FileDigest
	return reflect.DeepEqual(a, b)
}

func TestTheFileWorksAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	want, err := read(t, dir, clean)
	if err != nil {
		t.Fatal(err)
	}
	lead, second := want.Members[0], want.Members[1]
	if lead.Role != "Plan.\nMerge." || lead.About != "Plan. Merge." || lead.Dir != dir || second.Dir != filepath.Join("/trees", "back-end") {
		t.Fatalf("the clean file gives %+v", want.Members)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		utf16,
		strings.NewReplacer("agents.lead", "Agents.Lead", "back-end", `"Back End"`, "command", "  Command", `["claude"]`, `"claude"`, `["workers"]`, "'workers'").Replace(clean),
		"[agents]\nlead.command = ['claude']\nlead.role = \"Plan.\\nMerge.\"\nback-end = {command = ['codex', '-m', 'a b'], groups = ['workers'], worktree = true}",
	} {
		got, err := read(t, dir, text)
		if err != nil || !slices.EqualFunc(got.Members, want.Members, meansTheSame) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	const start = "# A team.\n[agents.ann]\ncommand = ['claude']\n"
	var many strings.Builder
	for n := range maxAgents {
		fmt.Fprintf(&many, "[agents.a%d]\n", n)
	}
	for rest, want := range map[string]string{
		"worktre = true":                        `4: "worktre" is no key of an agent: did you mean worktree?`,
		"cwd = 'x'":                             "4: \"cwd\" is no key of an agent: did you mean folder?",
		"colour = 1":                            "4: \"colour\" is no key of an agent: choose from command, role",
		"\n[agent.bob]\ncommand = ['x']":        `5: "agent" is no key here: write agents`,
		"[[agents]]":                            "4: each agent is one table",
		"[agents.Ann]":                          "4: line 2 has ann already",
		"[agents.human]":                        "4: ",
		"[agents.bob]":                          "4: bob has no command",
		"[agents]\ncommand = ['x']":             "5: this belongs to no agent",
		"[agents.bob]\ncommand = 'claude -c'":   "5: that is no value for command: give a list",
		"[agents.bob]\ncommand = ['claude -c']": "5: that is no value for command: give the program and each argument",
		"Command = ['x']":                       "4: line 3 has set command already",
		"worktree = 'yes'":                      "4: that is no value for worktree",
		"groups = ['a/b']":                      "4: that is no value for groups",
		"role = “Plan.”":                        "4: this is not TOML: U+201C",
		"role = \"Plan.\r\nMerge.\"":            "4: this is not TOML (basic strings cannot have new lines): close the quotes",
		`role = "Say "hi"."`:                    "4: this is not TOML (expected newline but got U+0068 'h'): give each key",
		`folder = "C:\Users\ann\shop"`:          "4: this is not TOML (invalid hexadecimal digit in unicode escape sequence): put a text with \\",
		"worktree = True":                       "4: this is not TOML (unexpected character U+0054 'T' at start of value): put text between",
		"[agents.front end]":                    "4: this is not TOML (expected ']' to close table name): write it as in",
		"role = \"Plan.":                        "4: this is not TOML",
		"[agents.café]":                         "4: this is not TOML: U+00E9 'é' can only",
		"setup = ['make']":                      "4: setup runs in a new worktree",
		"worktree = true\nfolder = '../x'":      "5: with a worktree, the folder lies inside",
		"role = '" + strings.Repeat("x", maxRole+1) + "'": "4: that is no value for role: the role is over the limit",
		many.String(): "67: a team has 64 agents at most",
	} {
		_, err := parse("F", start+rest)
		if got := strings.Replace(fmt.Sprint(err), " of F", "", 1); !strings.HasPrefix(got, "line "+want) || strings.Contains(got, "\n") {
			t.Errorf("%.40q gives %q, want line %s", rest, got, want)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(clean)
	f.Add("agents = {a = {command = 'x', role.b = [1]}}\n[agents.a")
	f.Fuzz(func(t *testing.T, text string) {
		agents, err := parse("F", text)
		if err == nil && len(agents) == 0 {
			t.Error("a file without agents was taken")
		}
		for _, a := range agents {
			member, _ := Place{}.member(a, "")
			if shown := (&File{Members: []Member{member}}).Describe(80); strings.ContainsAny(shown, "\x1b\r\u202e") {
				t.Errorf("%q is not inert", shown)
			}
		}
	})
}
