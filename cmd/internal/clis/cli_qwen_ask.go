package clis

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

var qwenReadingTools = []string{"read_file", "grep_search", "glob", "list_directory", "zoom_image"}

// qwenSafeMode loads no MCP servers, hooks or rules that allow a tool. With nobody to ask, all that needs approval is refused.
const qwenSafeMode = "--safe-mode --approval-mode default -o stream-json"

func qwenOneShot(t turn) (run, error) {
	excluded, err := qwenNonReadingTools(t)
	if err != nil {
		return run{}, err
	}
	r := run{args: strings.Fields(qwenSafeMode), stdin: t.prompt, parse: parseQwenEvents}
	for _, rule := range slices.Concat(excluded, qwenDenials(t.cwd)) {
		r.args = append(r.args, "--exclude-tools="+rule)
	}
	if t.session != "" {
		r.args = append(r.args, "--resume", t.session)
	}
	if t.fork {
		r.args = append(r.args, "--fork-session")
		r.deleteSession = deleteQwenSession
	}
	return r, nil
}

// qwenNonReadingTools asks this version which tools it has, since safe mode ignores a list of those to keep.
// Several need no approval, such as the one that makes a worktree and a branch. No model answers /about.
func qwenNonReadingTools(t turn) ([]string, error) {
	stdout, err := t.runCLI(run{args: strings.Fields(qwenSafeMode + " --chat-recording=false"), stdin: "/about"})
	type event struct {
		Subtype string
		Tools   []string
	}
	for _, e := range jsonLines[event](stdout) {
		if e.Subtype == "init" && len(e.Tools) > 0 {
			return slices.DeleteFunc(e.Tools, func(tool string) bool { return slices.Contains(qwenReadingTools, tool) }), nil
		}
	}
	if complaint := parseQwenEvents(stdout).complaint; complaint != "" {
		err = errors.New(complaint)
	}
	return nil, errors.Join(err, errors.New("it did not list its tools, so those that write cannot be left out. Run `qwen` in a terminal to see that it works and is signed in"))
}

// qwenDenials are the user's own rules against tools and paths, which safe mode would drop with the rest.
func qwenDenials(cwd string) (rules []string) {
	for _, file := range []string{qwenSettings(), filepath.Join(cwd, ".qwen", "settings.json")} {
		for _, path := range []configfile.Path{{"permissions", "deny"}, {"permissions", "ask"}, {"tools", "exclude"}} {
			var listed []string
			_, _ = configfile.Read(file, path, &listed) // Qwen Code reports a bad file itself
			rules = append(rules, listed...)
		}
	}
	return rules
}

// parseQwenEvents also finds the session of a run that was stopped.
func parseQwenEvents(stdout string) output {
	type event struct {
		Type    string
		Result  string
		IsError bool   `json:"is_error"`
		Session string `json:"session_id"`
		Error   struct{ Message string }
	}
	var out output
	for _, e := range jsonLines[event](stdout) {
		out.session = cmp.Or(out.session, e.Session)
		switch {
		case e.Type != "result":
		case e.IsError:
			out = output{complaint: cmp.Or(e.Result, e.Error.Message), session: out.session}
		default:
			out = output{answer: e.Result, session: out.session}
		}
	}
	return out
}

func deleteQwenSession(id string, _ func(...string)) {
	for _, file := range filesIn(envOr("QWEN_RUNTIME_DIR", qwenDir()), "projects/*/chats/"+id+".*") {
		_ = os.Remove(file) // the answer is good without it
	}
}
