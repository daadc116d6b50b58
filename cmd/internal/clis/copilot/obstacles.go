package copilot

import (
	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/setup"
)

func findObstacles(o *setup.Obstacles, found *setup.Entry) {
	files := []string{configPath("settings.json")}
	o.StopsIfListed(found.Name, files, "disabledMcpServers")
	if off, file := cli.Setting[bool](files, "disableAllHooks"); off {
		o.Limits(file + " sets disableAllHooks, and it is a hook that approves the messaging tools" + setup.AsksForApproval)
	}
	isOn, file := cli.Setting[bool](files, "sandbox", "enabled")
	holdsServers, says := cli.Setting[bool](files, "sandbox", "sandboxMcpServers")
	if isOn && (holdsServers || says == "") {
		writable, _ := cli.Setting[[]string](files, "sandbox", "userPolicy", "filesystem", "readwritePaths")
		o.Sandboxed(found, "sandbox.enabled in "+file, writable, "add that to sandbox.userPolicy.filesystem.readwritePaths")
	}
}
