package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// inProject returns a command that runs in a repository of the given name, on the branch main.
func inProject(t *testing.T, e *testenv.Env, project string, args ...string) *exec.Cmd {
	command := e.Command(args...)
	command.Dir = filepath.Join(e.Root, project)
	putFile(t, filepath.Join(command.Dir, ".git", "HEAD"), "ref: refs/heads/main\n")
	return command
}

func TestAReaderSeesAProjectOnlyIfItIsAnother(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	ann := e.Connect(testenv.Peer{}, inProject(t, e, "shop", "mcp", "--name", "ann"))
	bob := e.Connect(testenv.Peer{}, inProject(t, e, "blog", "mcp", "--name", "bob"))
	run := func(project string, args ...string) string { return e.Finish(inProject(t, e, project, args...)).Stdout }

	receipt := run("shop", "send", "group:here,bob", "hello")
	if strings.Count(receipt, "in project") != 1 {
		t.Errorf("the receipt is:\n%s", receipt)
	}
	expectTexts(t, receipt, "ann: ", "in project blog")
	for _, args := range [][]string{{"history"}, {"history", "--json"}, {"messages", "--as", "ann", "--peek"}, {"messages", "--as", "ann", "--peek", "--json"}} {
		wantEqual(t, "named at home", strings.Contains(run("shop", args...), "shop"), false)
		expectTexts(t, run("blog", args...), "shop")
	}
	wantEqual(t, "in ann's mail", ann.Call("messages", nil).Messages[0].Project, "")
	wantEqual(t, "in bob's mail", bob.Call("messages", nil).Messages[0].Project, "shop")
	wantEqual(t, "in ann's history", ann.Call("history", nil).History[0].Project, "")
	wantEqual(t, "in bob's history", bob.Call("history", nil).History[0].Project, "shop")
	expectTexts(t, e.Run("agents"), "PROJECT", "shop:main", "blog:main")
}

func TestWithAutomaticNamesTheRosterStartsWithOnesOwnProject(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Connect(testenv.Peer{}, inProject(t, e, "blog", "mcp", "--name", "ann"))
	e.Connect(testenv.Peer{}, inProject(t, e, "shop", "mcp", "--name", "gone")).Close()
	auto := e.With("EARSHOT_AUTO_NAME=1")
	zoe := auto.Connect(testenv.Peer{}, inProject(t, auto, "shop", "mcp"))
	names := func(result testenv.Result) (names []string) {
		for _, agent := range result.Agents {
			names = append(names, agent.Name)
		}
		return names
	}

	joined := zoe.Call("join", testenv.Args{"name": "zoe"})
	wantEqual(t, "on join", names(joined), []string{"zoe", "ann"})
	wantEqual(t, "omitted", joined.Omitted, 1)
	wantEqual(t, "on agents", names(zoe.Call("agents", nil)), []string{"zoe", "gone", "ann"})
	wantEqual(t, "without the setting", names(e.JSON("agents")), []string{"ann", "zoe", "gone"})
}
