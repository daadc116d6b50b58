package qwen

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

var readingTools = []string{"read_file", "grep_search", "glob", "list_directory", "zoom_image"}

// safeMode loads no MCP servers, hooks or rules that allow a tool. With nobody to ask, all that needs approval is refused.
const safeMode = "--safe-mode --approval-mode default -o stream-json"

func oneShot(t ask.Turn) (ask.Run, error) {
	r := ask.Run{Args: strings.Fields(safeMode), Stdin: t.Prompt, Parse: parseEvents}
	listIn := t.Cwd
	if file := projectSettings(t.Cwd); isOutdated(file) {
		r.Writes = "it would rewrite " + file + " in its current format, as starting `qwen` there once does"
		listIn = t.Scratch
	}
	excluded, err := nonReadingTools(t, listIn)
	if err != nil {
		return ask.Run{}, err
	}
	for _, rule := range slices.Concat(excluded, denials(t.Cwd)) {
		r.Args = append(r.Args, "--exclude-tools="+rule)
	}
	if t.Session != "" {
		r.Args = append(r.Args, "--resume", t.Session)
	}
	if t.Fork {
		r.Args = append(r.Args, "--fork-session")
		r.DeleteSession = deleteSession
	}
	return r, nil
}

func projectSettings(cwd string) string { return filepath.Join(cwd, ".qwen", "settings.json") }

// isOutdated also goes by the user's own file, which Qwen Code keeps in its newest format.
func isOutdated(file string) bool {
	const known = 4
	current := max(known, cli.SettingIn[int](userSettings(), "$version"))
	return cli.IsFile(file) && !configfile.Same(file, userSettings()) && cli.SettingIn[int](file, "$version") < current
}

// nonReadingTools asks this version which tools it has, since safe mode ignores a list of those to keep.
// Several need no approval, such as the one that makes a worktree and a branch. No model answers /about.
func nonReadingTools(t ask.Turn, dir string) ([]string, error) {
	stdout, err := t.RunCLI(ask.Run{Args: strings.Fields(safeMode + " --chat-recording=false"), Stdin: "/about", Dir: dir})
	type event struct {
		Subtype string
		Tools   []string
	}
	for _, e := range ask.JSONLines[event](stdout) {
		if e.Subtype == "init" && len(e.Tools) > 0 {
			return slices.DeleteFunc(e.Tools, func(tool string) bool { return slices.Contains(readingTools, tool) }), nil
		}
	}
	if complaint := parseEvents(stdout).Complaint; complaint != "" {
		err = errors.New(complaint)
	}
	return nil, errors.Join(err, errors.New("it did not list its tools, so those that write cannot be left out. Run `qwen` in a terminal to see that it works and is signed in"))
}

// denials are the user's own rules against tools and paths, which safe mode would drop with the rest.
func denials(cwd string) (rules []string) {
	for _, file := range []string{userSettings(), projectSettings(cwd)} {
		for _, path := range []configfile.Path{{"permissions", "deny"}, {"permissions", "ask"}, {"tools", "exclude"}} {
			rules = append(rules, cli.SettingIn[[]string](file, path...)...)
		}
	}
	return rules
}

// parseEvents also finds the session of a run that was stopped.
func parseEvents(stdout string) ask.Output {
	type event struct {
		Type    string
		Result  string
		IsError bool   `json:"is_error"`
		Session string `json:"session_id"`
		Error   struct{ Message string }
	}
	var out ask.Output
	for _, e := range ask.JSONLines[event](stdout) {
		out.Session = cmp.Or(out.Session, e.Session)
		switch {
		case e.Type != "result":
		case e.IsError:
			out = ask.Output{Complaint: cmp.Or(e.Result, e.Error.Message), Session: out.Session}
		default:
			out = ask.Output{Answer: e.Result, Session: out.Session}
		}
	}
	return out
}

func deleteSession(id string, _ func(...string)) {
	for _, file := range cli.FilesIn(cli.EnvOr("QWEN_RUNTIME_DIR", configDir()), "projects/*/chats/"+id+".*") {
		_ = os.Remove(file) // the answer is good without it
	}
}
