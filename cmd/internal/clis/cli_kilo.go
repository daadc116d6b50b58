package clis

// Kilo is built on OpenCode, and takes the same plugin.
func init() {
	plugin := openCodePlugin("kilo")
	support(&cli{
		name:             "kilo",
		title:            "Kilo",
		server:           plugin.server,
		extraSteps:       openCodeScreen("kilo").steps,
		advice:           openCodeScreen("kilo").advice,
		client:           "kilo",
		host:             func(client Client) Host { return openCodeHost(plugin, client) },
		sessionVariables: plugin.variables(),
		hookProblem:      plugin.hookProblem,
		interpretHook:    pluginMeaning,
		oneShot:          openCodeFamily{name: "kilo", dotFolders: []string{".kilo", ".kilocode"}}.oneShot,
		resumes:          true,
		forks:            true,
	})
}
