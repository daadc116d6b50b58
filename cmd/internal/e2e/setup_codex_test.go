//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/testenv"
)

// A codexAccount is a folder of Codex's settings. The package agents tries the same on the real Codex.
type codexAccount struct {
	*testenv.Env
	t                     *testing.T
	folder, config, hooks string
}

func newCodexAccount(t *testing.T, e *testenv.Env, name string) codexAccount {
	e.StandIn("codex", "")
	folder := filepath.Join(e.Home, name)
	if name != ".codex" {
		e = e.With("CODEX_HOME=" + folder)
	}
	return codexAccount{Env: e, t: t, folder: folder, config: filepath.Join(folder, "config.toml"), hooks: filepath.Join(folder, "hooks.json")}
}

// review records a decision as Codex does. The place is FILE:EVENT:GROUP:HANDLER.
func (a codexAccount) review(place, hash, more string) {
	putFile(a.t, a.config, contentOf(a.config)+fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n%s", a.folder+"/"+place, hash, more))
}

func (a codexAccount) trustEarshots() {
	for _, event := range strings.Fields("session_start user_prompt_submit pre_tool_use permission_request post_tool_use stop interrupt") {
		a.review("hooks.json:"+event+":0:0", "earshot", "")
	}
}

// reviews returns the hashes that are not of earshot's hooks, by their places, and the number of the others.
func (a codexAccount) reviews() (users map[string]string, earshots int) {
	var state map[string]struct {
		Hash    string `json:"trusted_hash"`
		Enabled *bool
	}
	_, err := configfile.Read(a.config, configfile.Path{"hooks", "state"}, &state)
	testenv.Must(a.t, err)
	users = map[string]string{}
	for key, review := range state {
		place, isOwn := strings.CutPrefix(key, a.folder+"/")
		switch {
		case !isOwn:
		case review.Hash == "earshot":
			earshots++
		case review.Enabled != nil:
			users[place] = review.Hash + ", turned off"
		default:
			users[place] = review.Hash
		}
	}
	return users, earshots
}

func (a codexAccount) expectReviews(users map[string]string, earshots int) {
	a.t.Helper()
	gotUsers, gotEarshots := a.reviews()
	wantEqual(a.t, "the reviews of the user's hooks", gotUsers, users)
	wantEqual(a.t, "the number of reviews of earshot's hooks", gotEarshots, earshots)
}

// addStopHooks puts one handler into earshot's group, and one group after it.
func (a codexAccount) addStopHooks() {
	file, err := configfile.Load(a.hooks)
	testenv.Must(a.t, err)
	stop := configfile.Path{"hooks", "Stop"}
	type handler struct{ Command string }
	testenv.Must(a.t, file.AddItem(stop.Item(0).Child("hooks"), handler{"inside"}))
	testenv.Must(a.t, file.AddItem(configfile.Path{"hooks", "Interrupt"}, map[string][]handler{"hooks": {{"after"}}}))
	testenv.Must(a.t, file.Save())
}

func (a codexAccount) reviewStopHooks() {
	a.review("hooks.json:stop:0:1", "inside", "")
	a.review("hooks.json:interrupt:1:0", "after", "enabled = false\n")
}

var shiftedReviews = map[string]string{"hooks.json:stop:0:0": "inside", "hooks.json:interrupt:0:0": "after, turned off"}

func TestCodexsReviewsFollowTheUsersHooks(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--remove", "--hooks=false"} {
		a := newCodexAccount(t, testenv.New(t), ".codex")
		a.Run("setup")
		a.trustEarshots()
		a.addStopHooks()
		a.reviewStopHooks()
		wantEqual(t, "what setup changed", changedFiles(a.Env), nil)

		a.Run("setup", flag)
		a.expectReviews(shiftedReviews, 0)
		expectTexts(t, a.Run("setup", "--hooks"), "Hooks need review")
		a.expectReviews(shiftedReviews, 0)
	}
}

func TestCodexsHooksStayIfTheirReviewsCannotMove(t *testing.T) {
	t.Parallel()
	a := newCodexAccount(t, testenv.New(t), ".codex")
	a.Run("setup")
	a.addStopHooks()
	a.reviewStopHooks()
	testenv.Must(t, os.Chmod(a.config, 0o400))
	before := contentOf(a.hooks)
	expectTexts(t, a.Try("setup", "--remove").Stderr, a.config, "read-only")
	wantEqual(t, "the hooks", contentOf(a.hooks), before)
}

func TestCodexsHooksMoveToTheUsersFileAndStayTrusted(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	oldHome(t, e)
	a := newCodexAccount(t, e, ".codex")
	const theirs = "\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"say done\"\n"
	putFile(t, a.config, contentOf(a.config)+theirs)
	a.review("config.toml:stop:0:0", "theirs", "")
	a.trustEarshots()

	if said := a.Run("setup", "codex"); strings.Contains(said, "Hooks need review") || contentOf(a.hooks) != "" {
		t.Errorf("setup said\n%s\nand left\n%s", said, contentOf(a.hooks))
	}
	expectTexts(t, contentOf(a.config), "timeout = 3\n", "config.toml:stop:1:0")
	a.expectReviews(map[string]string{"config.toml:stop:0:0": "theirs"}, 7)

	a.Run("setup", "codex", "--remove")
	a.expectReviews(map[string]string{"config.toml:stop:0:0": "theirs"}, 0)
	if left := contentOf(a.config); !strings.Contains(left, theirs) || strings.Contains(left, "earshot") {
		t.Errorf("removal left\n%s", left)
	}
}

func TestARenamedEntryNeedsANewReviewInCodex(t *testing.T) {
	t.Parallel()
	a := newCodexAccount(t, testenv.New(t), ".codex")
	a.Run("setup")
	a.trustEarshots()
	editFile(t, a.config, "mcp_servers.earshot", "mcp_servers.mesh")
	expectTexts(t, a.Run("setup"), "Hooks need review")
	a.expectReviews(map[string]string{}, 0)
}

func TestCodexAccountsShareFilesInEveryWay(t *testing.T) {
	t.Parallel()
	for kind, link := range map[string]func(old, new string) error{"symbolic": os.Symlink, "hard": os.Link} {
		for _, shared := range [][]string{{"config.toml"}, {"hooks.json"}, {"config.toml", "hooks.json"}} {
			t.Run(fmt.Sprint(kind, shared), func(t *testing.T) {
				t.Parallel()
				e := testenv.New(t)
				first, second := newCodexAccount(t, e, ".codex"), newCodexAccount(t, e, "second")
				first.Run("setup")
				testenv.Must(t, os.Mkdir(second.folder, 0o700))
				for _, name := range shared {
					testenv.Must(t, link(filepath.Join(first.folder, name), filepath.Join(second.folder, name)))
				}
				second.Run("setup")
				first.addStopHooks()
				if !configfile.Same(first.hooks, second.hooks) {
					second.addStopHooks()
				}
				for _, a := range []codexAccount{first, second} {
					a.trustEarshots()
					a.reviewStopHooks()
					a.expectWorking()
				}

				second.Run("setup", "--remove")
				first.expectWorking()
				first.Run("setup", "--remove")
				for _, a := range []codexAccount{first, second} {
					a.expectReviews(shiftedReviews, 0)
					if left := contentOf(a.config) + contentOf(a.hooks); strings.Contains(left, "earshot") {
						t.Errorf("removal left\n%s", left)
					}
				}
			})
		}
	}
}

func (a codexAccount) expectWorking() {
	a.t.Helper()
	if config := contentOf(a.config); !strings.Contains(config, "env_vars = ['CODEX_HOME']") || strings.Contains(config, "CODEX_HOME =") {
		a.t.Errorf("the server is not told its own account:\n%s", config)
	}
	if said := a.Run("check"); strings.Count(said, "\ncodex ") != 1 || !strings.Contains(said, "earshot is registered, and") {
		a.t.Errorf("check said of %s\n%s", a.folder, said)
	}
}

func TestCodexsReviewIsFoundThroughALinkedFolder(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	first, second := newCodexAccount(t, e, ".codex"), newCodexAccount(t, e, "second")
	first.Run("setup")
	first.trustEarshots()
	testenv.Must(t, os.Symlink(first.folder, second.folder))
	wantEqual(t, "what setup changed", changedFiles(second.Env), nil)
	second.expectWorking()
}
