package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/setup"
	"earshot/cmd/internal/testenv"
)

// forEachCLI runs one clause of the contract that every CLI's setup keeps. A new CLI needs nothing here.
func forEachCLI(t *testing.T, clause func(t *testing.T, e *testenv.Env, cli string)) {
	t.Parallel()
	for _, cli := range clis.Setups.Names() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t)
			program := e.StandIn("stand-in", "exit 1")
			clause(t, e.With("EARSHOT_NAME=private", "EARSHOT_"+strings.ToUpper(cli)+"_CMD="+program), cli)
		})
	}
}

// changedFiles runs setup, and returns the files that it reports.
func changedFiles(e *testenv.Env, args ...string) []string {
	e.T.Helper()
	var result struct{ CLIs []setup.Outcome }
	testenv.Must(e.T, json.Unmarshal([]byte(e.Run(append([]string{"setup", "--json"}, args...)...)), &result))
	var files []string
	for _, outcome := range result.CLIs {
		for _, change := range outcome.Changes {
			files = append(files, change.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// putUsersFiles fills the files that setup shares with the user, and returns them.
func putUsersFiles(t *testing.T, e *testenv.Env) []string {
	samples := map[string]string{
		".json":  "\ufeff{\r\n\t\"theirs\": [\"a && b\"]\r\n}",
		".jsonc": "// theirs\r\n{\"plugin\": [\"a\", [\"b\", {}],],\r\n}",
		".yaml":  "# theirs\ntheirs:   'a'\n\n",
		".yml":   "# theirs\ntheirs:   'a'\n\n",
		".toml":  "# theirs\r\n[theirs]\r\na = 1",
	}
	files := slices.DeleteFunc(changedFiles(e, "--dry-run"), func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), "earshot.") || filepath.Base(filepath.Dir(file)) == "earshot"
	})
	for _, file := range files {
		putFile(t, file, samples[filepath.Ext(file)])
	}
	return files
}

func TestContractSetupAgainAndRemove(t *testing.T) {
	forEachCLI(t, func(t *testing.T, e *testenv.Env, _ string) {
		setupAgainAndRemove(t, e)
		putUsersFiles(t, e)
		setupAgainAndRemove(t, e)
	})
}

func setupAgainAndRemove(t *testing.T, e *testenv.Env) {
	before := homeFiles(e)
	planned := changedFiles(e, "--dry-run")
	wantEqual(t, "the files after a dry run", homeFiles(e), before)

	wantEqual(t, "the changed files", changedFiles(e), planned)
	after := homeFiles(e)
	all := strings.Join(slices.Collect(maps.Values(after)), "\n")
	expectTexts(t, all, testenv.Binary, e.Dir, e.Vars["EARSHOT_TMUX_SOCKET"])
	if strings.Contains(all, "EARSHOT_NAME") {
		t.Errorf("every session would get one name:\n%s", all)
	}
	if approval := regexp.MustCompile(`(?m)^.*(__ask"|"send".*"ask"|"ask".*"send").*$`).FindString(all); approval != "" {
		t.Errorf("ask is approved: %s", approval)
	}

	wantEqual(t, "what a second setup changed", changedFiles(e), nil)
	wantEqual(t, "the files after a second setup", homeFiles(e), after)

	moved := changedFiles(e.With("EARSHOT_DIR=moved"))
	wantEqual(t, "the number of files that record the folder", len(moved), 1)
	expectTexts(t, contentOf(moved[0]), filepath.Join(e.Home, "moved"))

	wantEqual(t, "the files that removal changed", changedFiles(e, "--remove"), planned)
	wantEqual(t, "the files after removal", homeFiles(e), before)
	wantEqual(t, "what a second removal changed", changedFiles(e, "--remove"), nil)
}

func TestContractLinksAndModeStay(t *testing.T) {
	for kind, link := range map[string]func(old, new string) error{"symbolic": os.Symlink, "hard": os.Link} {
		t.Run(kind, func(t *testing.T) {
			forEachCLI(t, func(t *testing.T, e *testenv.Env, _ string) {
				files := putUsersFiles(t, e)
				for _, file := range files {
					testenv.Must(t, os.Chmod(file, 0o664))
					testenv.Must(t, os.Rename(file, file+".dotfile"))
					testenv.Must(t, link(file+".dotfile", file))
				}
				for _, args := range [][]string{nil, {"--remove"}} {
					changedFiles(e, args...)
					for _, file := range files {
						info := statOf(t, file)
						if !os.SameFile(info, statOf(t, file+".dotfile")) || info.Mode() != 0o664 {
							t.Errorf("after setup %q, %s has lost its link or is %v", args, file, info.Mode())
						}
					}
				}
			})
		})
	}
}

func statOf(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	testenv.Must(t, err)
	return info
}

func TestContractCheckSeesTheRegistration(t *testing.T) {
	forEachCLI(t, func(t *testing.T, e *testenv.Env, cli string) {
		check := func() setup.Registration {
			var result struct{ CLIs []setup.Registration }
			testenv.Must(t, json.Unmarshal([]byte(e.Run("check", "--json")), &result))
			wantEqual(t, "the number of installed CLIs", len(result.CLIs), 1)
			return result.CLIs[0]
		}
		if got := check(); got.Registered || !strings.Contains(got.Problem, "earshot setup "+cli) {
			t.Errorf("before setup: %+v", got)
		}

		link := filepath.Join(e.Root, "earshot")
		testenv.Must(t, os.Symlink(testenv.Binary, link))
		wantEqual(t, "the exit code of setup", e.Finish(e.Program(link, "setup")).Code, 0)
		if got := check(); !got.Registered || got.Command != link || !got.CommandExists || got.Problem != "" {
			t.Errorf("after setup: %+v", got)
		}

		testenv.Must(t, os.Remove(link))
		if got := check(); !got.Registered || got.CommandExists {
			t.Errorf("without the command: %+v", got)
		}
		expectTexts(t, e.Run("check"), link+" is gone")
	})
}
