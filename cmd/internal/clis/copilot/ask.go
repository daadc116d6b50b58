package copilot

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/ask"
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/setup"
)

// untrusting keep a project's hooks, extensions and MCP servers from loading.
var untrusting = []string{
	"COPILOT_ALLOW_ALL=false",
	"GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS=false",
	"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=false",
	"GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP=false",
}

func oneShot(t ask.Turn) (ask.Run, error) {
	r := ask.Run{Args: strings.Fields("-s --available-tools=view,grep,glob --disable-builtin-mcps"), Stdin: t.Prompt}
	standIn := filepath.Join(t.Scratch, "home")
	if err := homeWithoutPrograms(standIn); err != nil {
		r.Writes = ask.HooksStay(err)
		r.Args = append(r.Args, "--disable-mcp-server="+setup.ServerName)
	} else {
		r.Env = append([]string{"COPILOT_HOME=" + standIn}, untrusting...)
	}
	switch {
	case t.Session != "":
		r.Args = append(r.Args, "--resume="+t.Session)
	case t.Keep:
		r.Session = cli.NewUUID()
		r.Args = append(r.Args, "--session-id", r.Session)
	}
	return r, nil
}

// homeWithoutPrograms has the user's sign-in, settings and sessions, and trusts no folder.
func homeWithoutPrograms(standIn string) error {
	const sessions = "session-state"
	err := errors.Join(
		os.MkdirAll(configPath(sessions), 0o700),
		ask.LinkFolder(configPath(), standIn, "config.json", "settings.json", "mcp-config.json", "lsp-config.json", "hooks", "extensions", "installed-plugins", "agents"),
	)
	programs := []configfile.Path{
		{"hooks"}, {"trustedFolders"}, {"trusted_folders"}, {"installedPlugins"}, {"installed_plugins"}, {"enabledPlugins"},
	}
	for _, name := range []string{"config.json", "settings.json"} {
		err = errors.Join(err, ask.CopySettings(configPath(name), filepath.Join(standIn, name), programs...))
	}
	return errors.Join(err, ask.SetSetting(filepath.Join(standIn, "settings.json"), configfile.Path{"disableAllHooks"}, true))
}
