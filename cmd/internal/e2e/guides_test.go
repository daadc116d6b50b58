//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

const checkout = "../../../"

// readings are the README and the guides. The pages of one reading share a world, as they do for a reader.
var readings = [][]string{
	{"README.md"},
	{"docs/guides/talking.md", "docs/guides/trouble.md"},
	{"docs/guides/team.md", "docs/guides/leaving.md", "docs/guides/acting.md"},
}

// An outcome is what a reader sees after typing a command of the guides.
type outcome struct {
	shows string // in its terminal
	stays bool   // it goes on running; any other must exit 0
	asks  string // a question that the reader answers with y, the first time
	plus  string // what the test adds to the command
}

const anyPort = " --addr 127.0.0.1:0"

var outcomes = map[string]outcome{
	`earshot setup`:  {shows: "Claude Code"},
	`claude`:         {shows: "protocolVersion", stays: true},
	`codex`:          {shows: "protocolVersion", stays: true},
	`earshot agents`: {shows: "codex"},
	`earshot send claude "What are you working on?" --expect-reply`:                               {shows: "claude"},
	`earshot messages --wait 60`:                                                                  {shows: "Done, says claude."},
	`earshot attach`:                                                                              {shows: "write to claude", stays: true},
	`git diff main | earshot ask codex "Review this diff." --stdin > review.md`:                   {shows: "Looks good.", plus: " && cat review.md"},
	`earshot run --wait reviewer -- codex`:                                                        {shows: "reviewer"},
	`git diff main | earshot send reviewer "Review this diff." --stdin --expect-reply --wait 600`: {shows: "Done, says reviewer."},
	`earshot stop reviewer`:                                                                       {shows: "stopped reviewer"},
	`earshot check`:                                                                               {shows: "claude"},
	`earshot requests`:                                                                            {shows: "No request is open."},
	`earshot help`:                                                                                {shows: "interrupt"},

	`earshot up`: {shows: "backend", asks: "Start them? [y/N]"},
	`earshot send lead "Add paging to /orders." --expect-reply`: {shows: "Done, says lead.", plus: " --wait 60"},
	`earshot board`:                                         {shows: "backend", stays: true},
	`git merge earshot/backend`:                             {shows: "up to date"},
	`earshot down`:                                          {shows: "stopped lead"},
	`earshot up --new backend`:                              {shows: "backend"},
	`earshot send human "a test"`:                           {shows: "human"},
	`earshot requests --since 12h`:                          {shows: "Done, says lead."},
	`earshot interrupt backend`:                             {shows: "backend was not working"},
	`earshot pause`:                                         {shows: "paused"},
	`earshot resume`:                                        {shows: "resumed"},
	`earshot stop backend`:                                  {shows: "stopped backend"},
	`earshot pause && earshot interrupt --all`:              {shows: "lead was not working"},
	`earshot serve --pair`:                                  {shows: "http://127.0.0.1:", stays: true, plus: anyPort},
	`earshot serve --pair --url https://box.example.ts.net`: {shows: "https://box.example.ts.net/pair", stays: true, plus: anyPort},
	`earshot serve --unpair`:                                {shows: "pairing"},
}

// runElsewhere has the commands that are too slow for this test or need a phone, each with a file and the words there that run it.
var runElsewhere = map[string][2]string{
	"make demo":    {"cmd/internal/e2e/demo_test.go", "func TestPanesOfTheDemoArePrintedWithoutATerminal("},
	"make test":    {".ci/run", "make test "},
	"make install": {"cmd/internal/e2e/agents/install_test.go", "func TestTheInstalledBinaryGetsARequestAnswered("},
	// Tailscale needs an account, so that test has another HTTPS proxy in its place.
	"tailscale serve --bg 3333": {"cmd/internal/e2e/agents/phone_test.go", "func TestAPairedPhoneAnswersADialogAndInterrupts("},
}

// playsAnAgent is an idle session whose bell answers the newest message. It also plays `codex exec`.
// The real CLIs do the same in TestARequestEndsInAnAnswerOrANotice and TestUpStartsAMixedTeamFromAFreshClone.
const playsAnAgent = `case " $* " in *" exec "*) cat >/dev/null; echo "Looks good."; exit;; esac
export EARSHOT_NAME=${EARSHOT_NAME:-${0##*/}} CLAUDE_CODE_MESSAGING_SOCKET=/nowhere/$$.sock
mkdir -p ~/.claude/sessions
echo '{"sessionId":"s'$$'","messagingSocketPath":"/nowhere/'$$'.sock","status":"idle","statusUpdatedAt":1}' >~/.claude/sessions/$$.json
{ echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"claude-code"}}}'; cat; } |
	earshot mcp --bell answer`

const answersTheNewest = `earshot send --reply-to "$(sed 's/.*newest \([0-9A-Z]*\).*/\1/')" "Done, says $EARSHOT_NAME."`

var (
	codeBlock     = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	inlineCommand = regexp.MustCompile("`((?:earshot|make|git) [^`]+)`")
)

func commandsIn(block string) (commands []string) {
	for line := range strings.Lines(block) {
		command, _, _ := strings.Cut(line, " # ")
		commands = append(commands, strings.TrimSpace(command))
	}
	return commands
}

func TestNoCommandOfTheGuidesGoesUntested(t *testing.T) {
	t.Parallel()
	pages := slices.Concat(readings...)
	guides, _ := filepath.Glob(checkout + "docs/guides/*.md")
	wantEqual(t, "the number of pages that are read", len(pages), len(guides)+1)
	var shown []string
	for _, page := range pages {
		text := contentOf(checkout + page)
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" {
				shown = append(shown, commandsIn(block[2])...)
			}
		}
		for _, inline := range inlineCommand.FindAllStringSubmatch(text, -1) {
			if outcomes[inline[1]].shows == "" {
				t.Errorf("%s names %q, which no block of commands has", page, inline[1])
			}
		}
	}
	for command := range outcomes {
		if !slices.Contains(shown, command) {
			t.Errorf("no guide shows %q any more", command)
		}
	}
	for command, place := range runElsewhere {
		if !strings.Contains(contentOf(checkout+place[0]), place[1]) {
			t.Errorf("%q is left to %q, which is gone", command, place)
		}
	}
}

// A reader types each command into a new terminal, in the repository ~/shop.
type reader struct {
	teamWorld
	hasConsented bool
}

func (r *reader) types(command string) {
	if _, isLeftOut := runElsewhere[command]; isLeftOut {
		return
	}
	want, isKnown := outcomes[command]
	if !isKnown {
		r.t.Fatalf("add %q to outcomes, with what it shows", command)
	}
	shell := slices.Concat([]string{"env", "-i"}, r.Environ(), []string{"sh", "-c", command + want.plus + `; echo "exit $?."; cat`})
	pane := r.Tmux(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "160", "-y", "90", "-c", r.dir}, shell...)...).Stdout
	terminal := tmuxView{Env: r.Env, id: strings.TrimSpace(pane)}
	if want.asks != "" && !r.hasConsented {
		terminal.shows(want.asks)
		terminal.press("y", "Enter")
		r.hasConsented = true
	}
	isOver := func(screen string) bool {
		return strings.Contains(screen, "\nexit ") || want.stays && strings.Contains(screen, want.shows)
	}
	screen := testenv.EventuallyValue(r.t, command, func() string { return "\n" + terminal.text("-J") }, isOver)
	if !strings.Contains(screen, want.shows) || strings.Contains(screen, "\nexit 0.") == want.stays {
		r.t.Errorf("%s should give %+v:\n%s", command, want, strings.TrimSpace(screen))
	}
}

// saves writes a block to the file that its first line names.
func (r *reader) saves(block string) {
	comment, _, _ := strings.Cut(block, "\n")
	file, isInHome := strings.CutPrefix(strings.TrimPrefix(comment, "# "), "~/")
	if !isInHome {
		file = "shop/" + file
	}
	r.put(file, block)
}

func TestAReaderCanFollowTheGuides(t *testing.T) {
	t.Parallel()
	for _, pages := range readings {
		t.Run(filepath.Base(pages[0]), func(t *testing.T) {
			r := reader{teamWorld: newTeamWorld(t, "")}
			r.StandIn("claude", playsAnAgent)
			r.StandIn("codex", playsAnAgent)
			r.StandIn("answer", answersTheNewest)
			r.put("shop/api/notes", "Changed.\n")
			phone := make(chan string, 100)
			ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, alert *http.Request) {
				body, _ := io.ReadAll(alert.Body)
				phone <- string(body)
			}))
			defer ntfy.Close()

			for _, page := range pages {
				for _, block := range codeBlock.FindAllStringSubmatch(contentOf(checkout+page), -1) {
					switch block[1] {
					case "toml":
						r.saves(strings.ReplaceAll(block[2], "https://ntfy.sh/YOUR-TOPIC", ntfy.URL+"/mine"))
					case "sh":
						for _, command := range commandsIn(block[2]) {
							r.types(command)
						}
					}
				}
			}
			if slices.Contains(pages, "docs/guides/leaving.md") {
				testenv.Eventually(t, "the phone rings", func() bool { return len(phone) > 0 && strings.Contains(<-phone, "a test") })
			}
		})
	}
}
