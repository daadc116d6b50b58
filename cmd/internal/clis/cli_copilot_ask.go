package clis

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"earshot/cmd/internal/configfile"
)

// copilotUntrusting keep a project's hooks, extensions and MCP servers from loading.
var copilotUntrusting = []string{
	"COPILOT_ALLOW_ALL=false",
	"GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS=false",
	"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=false",
	"GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP=false",
}

func copilotOneShot(t turn) (run, error) {
	r := run{args: strings.Fields("-s --available-tools=view,grep,glob --disable-builtin-mcps"), stdin: t.prompt}
	standIn := filepath.Join(t.scratch, "home")
	if err := copilotHomeWithoutPrograms(standIn); err != nil {
		r.writes = hooksStay(err)
		r.args = append(r.args, "--disable-mcp-server="+serverName)
	} else {
		r.env = append([]string{"COPILOT_HOME=" + standIn}, copilotUntrusting...)
	}
	switch {
	case t.session != "":
		r.args = append(r.args, "--resume="+t.session)
	case t.keep:
		r.session = newUUID()
		r.args = append(r.args, "--session-id", r.session)
	}
	return r, nil
}

// copilotHomeWithoutPrograms has the user's sign-in, settings and sessions, and trusts no folder.
func copilotHomeWithoutPrograms(standIn string) error {
	const sessions = "session-state"
	err := errors.Join(
		os.MkdirAll(copilotPath(sessions), 0o700),
		linkFolder(copilotPath(), standIn, "config.json", "settings.json", "mcp-config.json", "lsp-config.json", "hooks", "extensions", "installed-plugins", "agents"),
	)
	programs := []configfile.Path{
		{"hooks"}, {"trustedFolders"}, {"trusted_folders"}, {"installedPlugins"}, {"installed_plugins"}, {"enabledPlugins"},
	}
	for _, name := range []string{"config.json", "settings.json"} {
		err = errors.Join(err, copySettings(copilotPath(name), filepath.Join(standIn, name), programs...))
	}
	if err != nil {
		return err
	}
	return setSetting(filepath.Join(standIn, "settings.json"), configfile.Path{"disableAllHooks"}, true)
}
