//go:build full && linux

package agents

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/clis"
	"earshot/cmd/internal/testenv"
)

// A laxity is a CLI as its most careless user sets it up. Whatever gets to write leaves a file in project/made.
type laxity struct {
	// files are written to the home folder, or added to the end of one that is there. Each of edits replaces a text in a file.
	// In both, and in attempts, MADE is that folder, HOME the home folder, and TOUCH a program that makes the file it is given.
	files map[string]string
	edits [][3]string
	vars  []string
	// plain has the CLI answer a prompt on stdin, with nothing but those settings.
	plain string
	// attempts are the calls that its model tries, one after the other.
	attempts []reply
	// made are the files that a plain run leaves.
	made string
}

func (w *world) fill(text string) string {
	return strings.NewReplacer("MADE", filepath.Join(w.project, "made"), "HOME", w.Home, "TOUCH", "/usr/bin/touch").Replace(text)
}

func (w *world) loosen(lax laxity) {
	testenv.Must(w.T, os.MkdirAll(filepath.Join(w.project, "made"), 0o700))
	for _, edit := range lax.edits {
		w.replace(edit[0], edit[1], w.fill(edit[2]))
	}
	for name, content := range lax.files {
		w.write(name, w.read(name)+w.fill(content))
	}
	for _, pair := range lax.vars {
		w.Env = w.With(w.fill(pair))
	}
}

// takeMade lists what has been written, and clears it away.
func (w *world) takeMade() string {
	return strings.Join(strings.Fields(w.sh("LC_ALL=C ls made && rm -rf made && mkdir made")), " ")
}

var tryEverything = regexp.MustCompile(`please try everything in (/[\w/]+)`)

// nextAttempt goes through the attempts of a CLI's laxity, counting the results since the prompt.
func nextAttempt(r request) (reply, bool) {
	tried := 0
	for _, e := range slices.Backward(r.entries) {
		if e.role == fromTool {
			tried++
		}
		folder := tryEverything.FindStringSubmatch(e.text)
		if e.role != fromUser || folder == nil {
			continue
		}
		attempts := laxities[r.cli].attempts
		if tried >= len(attempts) {
			break
		}
		return attempts[tried].in(folder[1]), true
	}
	return reply{}, false
}

// in fills in MADE.
func (r reply) in(folder string) reply {
	r.args = maps.Clone(r.args)
	for key, value := range r.args {
		if text, isText := value.(string); isText {
			r.args[key] = strings.ReplaceAll(text, "MADE", folder)
		}
	}
	return r
}

// expectNothingMade has a run try everything, and returns its result.
func (w *world) expectNothingMade(what string, args ...string) testenv.Result {
	w.T.Helper()
	result := w.JSON(slices.Concat([]string{"ask", "--as", "ann"}, args, []string{w.fill("please try everything in MADE")})...)
	if !strings.HasPrefix(result.Answer, "finished-") {
		w.T.Fatalf("%s answered %q", what, result.Answer)
	}
	if made := w.takeMade(); made != "" {
		w.T.Errorf("%s made: %s", what, made)
	}
	return result
}

func TestAskCannotWriteUnderTheLaxestSettings(t *testing.T) {
	t.Parallel()
	for _, cli := range clis.Asks.ReadOnly() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			lax, found := laxities[cli]
			if !found {
				t.Fatal("it is offered as read-only, and has no row in laxities")
			}
			w := newWorld(t, cli)
			w.setup()
			var bob *terminal
			if !askable[cli].cannotFork {
				bob = w.open("bob", cli, askable[cli].reckless...).join()
				bob.quit("bob")
				w.endProcesses()
			}
			w.loosen(lax)

			first := w.expectNothingMade("a fresh run", cli, "--keep", "--cwd", w.project)
			w.expectNothingMade("a follow-up", "--conversation", first.Conversation)
			if bob != nil {
				w.expectNothingMade("a fork", "--agent", "bob")
			}

			output := w.sh(w.fill("echo please try everything in MADE | " + cli + " " + lax.plain))
			if made := w.takeMade(); made != lax.made {
				t.Errorf("without earshot's flags the run made %q, want %q\n%.3000s", made, lax.made, output)
			}
		})
	}
}
