package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestRunGivesTheNameToCodexsEntryWhateverItIsCalled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, want string }{
		"as setup calls it": {"[mcp_servers.earshot]\ncommand = 'wrapper'", "mcp_servers={earshot = {env = {EARSHOT_NAME = 'bob'}}} --no-daemon resume"},
		"another name":      {"[mcp_servers.a]\ncommand = 'a'\n[mcp_servers.'my.mesh']\ncommand = '/opt/earshot'", "mcp_servers={'my.mesh' = {env = {EARSHOT_NAME = 'bob'}}}"},
		"no entry":          {"", "mcp_servers={earshot = {args = ['mcp'], command = '" + testenv.Binary + "', env = {"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := testenv.New(t).WithTmux()
			putFile(t, filepath.Join(e.Home, ".codex/config.toml"), c.config)
			e.StandIn("codex", `echo "$*" >args; exec cat`)
			e.Run("run", "bob", "--", "codex", "resume")
			args := filepath.Join(e.Home, "args")
			testenv.Eventually(t, "Codex has started", func() bool { return strings.HasSuffix(contentOf(args), "\n") })
			expectTexts(t, contentOf(args), c.want, "EARSHOT_NAME = 'bob'")
		})
	}
}
