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
		oneShot:          kiloOneShot,
		resumes:          true,
		forks:            true,
	})
}

func kiloOneShot(t turn) (run, error) { return openCodeRun("KILO_CONFIG_CONTENT", t) }
