package pi

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
)

var ompReadingTools = []string{"read", "grep", "glob"}

// ompToolSources are where Oh My Pi finds custom tools and MCP servers, which --tools leaves in.
// Cursor and OpenCode are missing because models go by those names too. Their servers are off by enabledProviders.
var ompToolSources = []string{"native", "omp-plugins", "agent-plugins", "claude", "claude-plugins", "codex", "gemini", "mcp-json", "vscode", "windsurf"}

// ompOneShot needs the mode that asks, which a run without a terminal takes for a refusal.
func ompOneShot(t ask.Turn) (ask.Run, error) {
	overlay := filepath.Join(t.Scratch, "read-only.yml")
	if err := os.WriteFile(overlay, []byte(ompReadOnlySettings()), 0o600); err != nil {
		return ask.Run{}, err
	}
	args := strings.Fields("-p --tools " + strings.Join(ompReadingTools, ",") + " --approval-mode always-ask --no-extensions --no-lsp --config")
	// It starts elsewhere, since the bunfig.toml and .env of its first folder can name programs.
	r := ask.Run{Args: append(args, overlay, "--cwd", t.Cwd), Dir: t.Scratch, Stdin: t.Prompt}
	if plugin := ompPluginWithTools(t.Cwd); plugin != "" {
		r.Writes = "it has no way to leave out the tools of the plugin " + plugin
	}
	return piSessions{dir: ompDir(), resumeFlag: "--resume"}.apply(r, t)
}

// ompReadOnlySettings also withdraws the user's approvals, and turns off what acts beside the model's own calls.
func ompReadOnlySettings() string {
	disabled := cli.SettingIn[[]any](ompSettings(), "disabledProviders")
	for _, source := range ompToolSources {
		disabled = append(disabled, source)
	}

	denied := map[string]string{"write": "deny"}
	for tool := range cli.SettingIn[map[string]json.RawMessage](ompSettings(), ompApprovals...) {
		if !slices.Contains(ompReadingTools, tool) {
			denied[tool] = "deny"
		}
	}
	return "disabledProviders: " + cli.JSONText(disabled) + "\ntools: {approval: " + cli.JSONText(denied) + `}
enabledProviders: []
mcp: {enableProjectConfig: false}
memory: {backend: "off"}
advisor: {enabled: false}
autolearn: {enabled: false}
speechgen: {enabled: false}
images: {urls: {enabled: false}}
`
}

// ompPluginWithTools returns the folder of an installed plugin whose manifest lists tools, if there is one.
func ompPluginWithTools(cwd string) string {
	roots := []string{filepath.Dir(ompDir()), cli.Home(cli.EnvOr("PI_CONFIG_DIR", ".omp")), filepath.Join(cli.EnvOr("XDG_DATA_HOME", cli.Home(".local", "share")), "omp")}
	for _, dir := range state.UpFrom(cwd) {
		roots = append(roots, filepath.Join(dir, ".omp"))
	}
	for _, root := range roots {
		modules := filepath.Join(root, "plugins", "node_modules")
		for _, file := range slices.Concat(cli.FilesIn(modules, "*/package.json"), cli.FilesIn(modules, "@*/*/package.json")) {
			manifests := cli.SettingIn[struct{ Omp, Pi json.RawMessage }](file)
			if strings.Contains(string(manifests.Omp)+string(manifests.Pi), `"tools":`) {
				return filepath.Dir(file)
			}
		}
	}
	return ""
}
