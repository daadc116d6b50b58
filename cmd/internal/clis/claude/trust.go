package claude

import (
	"path/filepath"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/state"
)

// withoutUntrustedSettings returns the arguments that leave out the settings of a folder which the person has not trusted.
// With -p Claude Code does not ask, and runs the programs that they name, such as apiKeyHelper. Their rules against reading stay.
func withoutUntrustedSettings(cwd string) []string {
	isTrusted := func(dir string) bool {
		return cli.SettingIn[bool](stateFile(), "projects", filepath.ToSlash(dir), "hasTrustDialogAccepted")
	}
	if slices.ContainsFunc(state.UpFrom(cwd), isTrusted) {
		return nil
	}
	args := []string{"--setting-sources=user"}
	for _, file := range cli.FilesIn(cwd, ".claude/settings*.json") {
		rules := cli.SettingIn[struct{ Deny, Ask []string }](file, "permissions")
		for _, rule := range slices.Concat(rules.Deny, rules.Ask) {
			args = append(args, "--disallowed-tools="+rule)
		}
	}
	return args
}
