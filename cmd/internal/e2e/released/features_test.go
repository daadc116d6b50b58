package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// features is a set of things that a binary offers, each said in one line.
type features map[string]bool

func (f features) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// keep fails for each line of a recorded file that is gone, and returns the recorded lines.
func (f features) keep(t *testing.T, file string) features {
	t.Helper()
	release := features{}
	current := strings.Join(slices.Sorted(maps.Keys(f)), "\n") + "\n"
	for line := range strings.Lines(recorded(t, file, current)) {
		line = strings.TrimSpace(line)
		release[line] = true
		if !f[line] {
			t.Errorf("the release had this, and it is gone: %s", line)
		}
	}
	return release
}

// completions returns what a shell would offer for the last of the words.
func completions(e *testenv.Env, words ...string) []string {
	var offered []string
	for line := range strings.Lines(e.Run(append([]string{"__complete"}, words...)...)) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if !strings.HasPrefix(word, ":") { // the last line is for the shell
			offered = append(offered, word)
		}
	}
	return offered
}

// flagInHelp matches a flag's short and long names, and the name of its value if it takes one.
var flagInHelp = regexp.MustCompile(`(?m)^ {2}(?:(-\w), | {4})(--[\w-]+)( \S)?`)

func TestCommandsAndFlagsStay(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	offered := features{}
	for _, command := range append(completions(e, ""), "") {
		words := strings.Fields(command)
		name := strings.TrimSpace("earshot " + command)
		offered.add("%s", name)
		for _, match := range flagInHelp.FindAllStringSubmatch(e.Run(append(words, "--help")...), -1) {
			short, long, value := match[1], match[2], match[3]
			if value != "" {
				long += " VALUE"
			}
			offered.add("%s %s", name, long)
			if short != "" {
				offered.add("%s %s", name, short)
			}
		}
	}
	for _, command := range []string{"ask", "setup", "completion"} {
		for _, choice := range completions(e, command, "") {
			offered.add("earshot %s %s", command, choice)
		}
	}
	offered.keep(t, "commands.txt")
}

// toolSets starts a server for each set of tools. One of them is chosen by the binary's name.
func toolSets(e *testenv.Env) map[string]*testenv.Client {
	servers := map[string]*testenv.Client{}
	for _, set := range completions(e, "mcp", "--tools", "") {
		servers[set] = e.Connect(testenv.Peer{}, e.Command("mcp", "--tools", set))
	}
	otherName := filepath.Join(e.Bin, "earshot-mcp")
	testenv.Must(e.T, os.Symlink(testenv.Binary, otherName))
	servers["earshot-mcp"] = e.Connect(testenv.Peer{}, e.Program(otherName))
	return servers
}

type schema struct {
	Type       string
	Items      *schema
	Properties map[string]schema
	Required   []string
}

func (s schema) kind() string {
	if s.Items != nil {
		return s.Type + " of " + s.Items.kind()
	}
	return s.Type
}

func TestToolsAndTheirInputsStay(t *testing.T) {
	t.Parallel()
	offered := features{}
	required := map[string][]string{} // the lines of each tool's required inputs
	for set, server := range toolSets(testenv.New(t)) {
		var list struct {
			Tools []struct {
				Name        string
				InputSchema schema
			}
		}
		testenv.Must(t, json.Unmarshal(server.Request("tools/list", nil).Await().Result, &list))
		for _, tool := range list.Tools {
			name := set + ": " + tool.Name
			offered.add("%s", name)
			for input, property := range tool.InputSchema.Properties {
				line := fmt.Sprintf("%s takes %s (%s)", name, input, property.kind())
				offered.add("%s", line)
				if slices.Contains(tool.InputSchema.Required, input) {
					required[name] = append(required[name], line)
				} else {
					offered.add("%s works without %s", name, input)
				}
			}
		}
	}
	release := offered.keep(t, "inputs.txt")
	for tool, lines := range required {
		for _, line := range lines {
			if release[tool] && !release[line] {
				t.Errorf("the release's callers do not give this input, so it cannot be required: %s", line)
			}
		}
	}
}

// addFields adds the path and the type of every field in a decoded JSON value.
func (f features) addFields(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			f.addFields(path+"."+name, field)
		}
	case []any:
		for _, item := range value {
			f.addFields(path+"[]", item)
		}
	case string:
		f.add("%s (string)", path)
	case float64:
		f.add("%s (number)", path)
	case bool:
		f.add("%s (boolean)", path)
	}
}

// Results have no schema, so this knows only the fields that one ordinary conversation brings out.
func TestTheFieldsOfResultsStay(t *testing.T) {
	t.Parallel()
	e := testenv.New(t).WithTmux()
	e.StandIn("hermes", "echo an answer")
	e.StandIn("pi", "echo an answer")
	servers := toolSets(e)
	offered := features{}
	call := func(set, tool string, args testenv.Args) testenv.Result {
		result := servers[set].Call(tool, args)
		var decoded any
		testenv.Must(t, json.Unmarshal([]byte(result.Text), &decoded))
		offered.addFields(set+": "+tool+" returns ", decoded)
		return result
	}
	type args = testenv.Args

	for _, set := range []string{"earshot", "earshot-mcp"} {
		name := "user-of-" + set
		call(set, "join", args{"name": name, "about": "tests", "groups": []string{"team"}})
		question := call(set, "send", args{"to": "bob", "text": "ready?", "create": true})
		answer := e.JSON("send", name, strings.Repeat("yes ", 4000), "--as", "bob", "--reply-to", question.ID)
		e.Run("send", name, "and more", "--as", "bob")
		call(set, "messages", args{"peek": true})
		call(set, "ack", args{"ids": []string{answer.ID}})
		call(set, "history", args{"agent": name, "limit": 1})
		call(set, "history", args{"id": answer.ID})
		call(set, "messages", nil)
		call(set, "agents", nil)
		call(set, "health", nil)
		call(set, "attach_info", nil)
		call(set, "ask", args{"cli": "pi", "prompt": "why?"})
	}
	for _, set := range []string{"earshot", "earshot-mcp", "change-ping"} {
		call(set, "emit_change_ping", args{"summary": "orders page now", "tag": "API"})
		call(set, "get_latest_pings", nil)
	}

	call("hardline", "send", args{"from_agent": "claude", "to_agent": "codex", "message": "hello"})
	call("hardline", "inbox", args{"agent": "codex"})
	call("hardline", "ack", args{"message_id": e.JSON("send", "codex", "again").ID})
	call("hardline", "history", args{"agent": "codex", "limit": 1})
	call("hardline", "ask_hermes", args{"prompt": "why?"})

	call("oracle-tmux", "tmux_register_agent", args{"name": "delphi"})
	call("oracle-tmux", "tmux_send", args{"from": "bob", "to": "delphi", "body": "hello"})
	call("oracle-tmux", "tmux_broadcast", args{"from": "delphi", "body": "hello"})
	call("oracle-tmux", "tmux_list_agents", nil)
	call("oracle-tmux", "tmux_history", args{"agent": "delphi"})
	call("oracle-tmux", "tmux_attach_info", args{"agent": "delphi"})

	offered.keep(t, "results.txt")
}

// The page's own calls under /api/ are not public.
func TestHTTPRoutesStay(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).Serve()
	for _, path := range []string{"/", "/health", "/sse", "/sse/"} {
		response, err := (&http.Client{CheckRedirect: stayPut}).Get(server.URL(path))
		testenv.Must(t, err)
		response.Body.Close()
		if response.StatusCode >= http.StatusBadRequest {
			t.Errorf("GET %s: %s", path, response.Status)
		}
	}
	for _, transport := range testenv.Transports {
		server.Dial(transport).Call("agents", nil)
	}
}

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
