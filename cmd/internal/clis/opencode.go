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
	"strings"
	"time"

	"earshot/mesh"
)

// openCodeBell holds the loopback port that the plugin listens on, and its token.
const openCodeBell = "EARSHOT_OPENCODE_BELL"

//go:embed opencode.js
var openCodePlugin string

func init() {
	support(&cli{
		name: "opencode", title: "OpenCode", client: "opencode",
		private:  []string{openCodeBell},
		register: registerOpenCode, host: openCodeHost, oneShot: openCodeOneShot,
	})
}

// registerOpenCode writes one plugin, which adds the server, approves its tools
// and rings. `opencode mcp add` could do only the first, and has no remove.
func registerOpenCode(in *installer) error {
	plugin := strings.NewReplacer("SERVER", jsonText(in.entry(nil)), "TOOLS", jsonText(MessagingTools)).Replace(openCodePlugin)
	return in.own("the plugin", filepath.Join(settingsDir("XDG_CONFIG_HOME", ".config"), "opencode", "plugins", "earshot.js"), plugin)
}

func openCodeHost(Client) Host {
	port, token, found := strings.Cut(os.Getenv(openCodeBell), " ")
	if !found {
		return Host{Route: noBell("OpenCode is woken by earshot's plugin, and not during `opencode run`: run `earshot setup opencode` and restart it")}
	}
	return Host{Route: mesh.Route{
		Name: "opencode-plugin", Why: "earshot's plugin hands a bell to the OpenCode session that was last prompted.",
		Ring: func(_ context.Context, bell string) error {
			if err := ringPlugin(port, token, bell); err != nil {
				return fmt.Errorf("earshot's plugin did not take the bell (%w); restart OpenCode", err)
			}
			return nil
		},
	}}
}

func ringPlugin(port, token, bell string) error {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort("127.0.0.1", port), 5*time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	if _, err := fmt.Fprintln(conn, jsonText([]string{token, bell})); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && reply != "ok\n" {
		err = errors.New(lastWords(reply))
	}
	return err
}

// readOnlyAgent is needed because OpenCode's plan agent can still write.
const readOnlyAgent = `{"mode":"primary","permission":{"*":"deny","read":{"*":"allow","*.env":"deny","*.env.*":"deny"},"grep":"allow","glob":"allow"}}`

func openCodeOneShot(r *run) error {
	const inline = "OPENCODE_CONFIG_CONTENT" // may already hold the user's provider
	config, err := editJSON([]byte(os.Getenv(inline)), json.RawMessage(readOnlyAgent), "agent", "earshot-ask")
	if err == nil {
		config, err = editJSON(config, false, "mcp", "earshot", "enabled")
	}
	if err != nil {
		return fmt.Errorf("%s is not valid: %w", inline, err)
	}
	r.args, r.env = strings.Fields("run --pure --agent earshot-ask"), []string{inline + "=" + string(config)}
	return nil
}
