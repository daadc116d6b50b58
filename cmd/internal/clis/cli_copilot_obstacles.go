package clis

func copilotObstacles(o *obstacles, found *entry) {
	files := []string{copilotPath("settings.json")}
	o.stopsIfListed(found.name, files, "disabledMcpServers")
	if off, file := setting[bool](files, "disableAllHooks"); off {
		o.limits(file + " sets disableAllHooks, and it is a hook that approves the messaging tools" + asksForApproval)
	}
	isOn, file := setting[bool](files, "sandbox", "enabled")
	holdsServers, says := setting[bool](files, "sandbox", "sandboxMcpServers")
	if isOn && (holdsServers || says == "") {
		writable, _ := setting[[]string](files, "sandbox", "userPolicy", "filesystem", "readwritePaths")
		o.sandboxed(found, "sandbox.enabled in "+file, writable, "add that to sandbox.userPolicy.filesystem.readwritePaths")
	}
}
