package clis

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/clis/internal/process"
	"earshot/cmd/internal/configfile"
	"earshot/mesh"
)

func init() {
	support(&cli{
		name:             "opencode",
		title:            "OpenCode",
		server:           openCodeServer,
		client:           "opencode",
		host:             openCodeHost,
		sessionVariables: []string{openCodeBell, openCodeEvents},
		hookProblem:      openCodeHookProblem,
		interpretHook:    openCodeMeaning,
		oneShot:          openCodeOneShot,
		resumes:          true,
		forks:            true,
	})
}

// openCodeBell holds the loopback port that the plugin listens on, and its token.
const openCodeBell = "EARSHOT_OPENCODE_BELL"

//go:embed cli_opencode.js
var openCodePluginTemplate string

// An openCodePlugin adds the server, approves its tools and rings, all in one file.
type openCodePlugin struct{ ownFile }

func openCodeServer() serverStep {
	return openCodePlugin{ownFile{
		what:    "the plugin",
		file:    filepath.Join(envOr("XDG_CONFIG_HOME", home(".config")), "opencode", "plugins", "earshot.js"),
		content: openCodePluginText,
	}}
}

func openCodePluginText(chosen choices) string {
	return strings.NewReplacer(
		"SERVER", jsonText(newLaunch(chosen)),
		"REPORTS_EVENTS", jsonText(chosen.hooks),
		"EVENTS_VARIABLE", jsonText(openCodeEvents),
		"APPROVED_TOOLS", jsonText(MessagingTools),
		"ASK_TOOL", jsonText(askTool),
		"BELL_VARIABLE", jsonText(openCodeBell),
	).Replace(openCodePluginTemplate)
}

func (openCodePlugin) registered(file *configfile.File) (*entry, error) {
	for line := range strings.Lines(file.Text()) {
		if server, found := strings.CutPrefix(line, "const server = "); found {
			e := entry{name: serverName}
			err := json.Unmarshal([]byte(server), &e)
			return &e, err
		}
	}
	return nil, nil
}

func openCodeHost(client Client) Host {
	port, token, found := strings.Cut(os.Getenv(openCodeBell), " ")
	if !found {
		return Host{Route: noBell("OpenCode is woken by earshot's plugin, and not during `opencode run`: run `earshot setup opencode` and restart it")}
	}
	host := Host{Resume: client.Session, Interactive: !slices.ContainsFunc(parentArgs(), isOpenCodeErrand), Process: parentID()}
	host.Route = mesh.Route{
		Name: "opencode-plugin",
		Why:  "earshot's plugin hands a bell to the OpenCode session that was last prompted.",
		Ring: func(_ context.Context, bell string) error {
			if err := ringOpenCodePlugin(port, token, bell); err != nil {
				return fmt.Errorf("earshot's plugin did not take the bell (%w); restart OpenCode", err)
			}
			return nil
		},
	}
	if os.Getenv(openCodeEvents) != "" {
		host.Events = func(ctx context.Context, answer func(Event) Answer) error {
			return followOpenCodePlugin(ctx, port, token, answer)
		}
	}
	return host
}

// isOpenCodeErrand tells the subcommands that start servers with no person at a prompt.
func isOpenCodeErrand(arg string) bool {
	return slices.Contains([]string{"run", "mcp", "debug", "github"}, arg)
}

func dialOpenCodePlugin(port string) (net.Conn, error) {
	return net.DialTimeout("tcp", net.JoinHostPort("127.0.0.1", port), 5*time.Second)
}

func ringOpenCodePlugin(port, token, bell string) error {
	conn, err := dialOpenCodePlugin(port)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	if _, err := fmt.Fprintln(conn, jsonText([]string{token, bell})); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return err
	}
	if reply != "ok\n" {
		return errors.New(process.LastWords(reply))
	}
	return nil
}

// openCodeReadOnlyAgent is needed because OpenCode's plan agent can still write. The last rule that matches wins.
const openCodeReadOnlyAgent = `{"mode":"primary","permission":{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow"}}`

func openCodeOneShot(t turn) (run, error) {
	const variable = "OPENCODE_CONFIG_CONTENT" // may already hold the user's provider
	config := configfile.FromText(variable, os.Getenv(variable))
	err := errors.Join(
		config.Set(configfile.Path{"agent", "earshot-ask"}, json.RawMessage(openCodeReadOnlyAgent)),
		config.Set(configfile.Path{"mcp", serverName, "enabled"}, false),
	)
	if err != nil {
		return run{}, fmt.Errorf("%s is not valid: %w", variable, err)
	}
	// A continued session needs --agent again, or it gets its tools back.
	r := run{args: strings.Fields("run --pure --agent earshot-ask"), env: []string{variable + "=" + config.Text()}, stdin: t.prompt}
	return inOpenCodeSession(r, t), nil
}
