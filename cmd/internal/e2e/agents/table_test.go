//go:build full && linux

package agents

import (
	"cmp"
	"runtime"
)

var bunArch = map[string]string{"amd64": "x64", "arm64": "aarch64"}[runtime.GOARCH]

// A program is all that the scenarios need to know of one real CLI.
type program struct {
	route string // its wake on the roster
	// helpers are the other programs of its installation that it needs on the PATH, by their paths in node_modules.
	helpers []string

	// vars and files sign it in to the model, and take it past its first-run questions.
	// In them, MOCK_URL, MOCK_KEY, KEY_END, FREE_PORT and PROJECT are filled in.
	vars  []string
	files map[string]string

	// daemon are the arguments that start its daemon, which its first terminal would do without.
	daemon []string

	// setupFlags are those without which mail cannot wake it.
	setupFlags []string

	// These are patterns for its screen: ready for a prompt, in a permission dialog, and after Esc if it says anything.
	ready, dialog, interrupted string
	// clear and quit are its commands for a new conversation and to leave.
	clear, quit string
	// alsoClears are its other commands for a new conversation.
	alsoClears []string
	// stop is the key that ends a turn, if not Esc.
	stop string
	// slowTools says that it takes prompts before it has its servers' tools.
	slowTools bool
	// approvesAll says that, as it comes, it never asks about an MCP tool.
	approvesAll bool
	// unguarded has it answer a prompt on stdin, in a way that lets its model write. listServers has it start them and exit.
	unguarded, listServers []string

	// earshot turns a call of one of earshot's tools into the CLI's form, for those that speak the chat protocol.
	earshot func(reply) reply
	// These call its own tools: a shell command that needs approval, the writing of a file, and something harmless that shows a word.
	shell, write, step func(string) reply
}

func (p program) quitCommand() string { return cmp.Or(p.quit, "/exit") }

func (p program) clearCommands() []string {
	return append([]string{cmp.Or(p.clear, "/clear")}, p.alsoClears...)
}

func prefixed(prefix string) func(reply) reply {
	return func(r reply) reply {
		r.tool = prefix + r.tool
		return r
	}
}

// tool calls a tool with the given text under one key, and with any fixed arguments as pairs.
func tool(name, key string, fixed ...any) func(string) reply {
	return func(text string) reply {
		args := object{key: text}
		for i := 0; i < len(fixed); i += 2 {
			args[fixed[i].(string)] = fixed[i+1]
		}
		return reply{tool: name, args: args}
	}
}

// running makes a shell tool run a command on the given text.
func running(command string, shell func(string) reply) func(string) reply {
	return func(text string) reply { return shell(command + " " + text) }
}

// programs has a row for each CLI. Its version is pinned in package.json or in packages/.
var programs = map[string]program{
	"claude": {
		route: "claude-inbox",
		vars:  []string{"ANTHROPIC_API_KEY=MOCK_KEY", "ANTHROPIC_BASE_URL=MOCK_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		files: map[string]string{
			".claude.json": `{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "customApiKeyResponses": {"approved": ["KEY_END"]},
		"projects": {"PROJECT": {"hasTrustDialogAccepted": true}}}`,
			".claude/settings.json": "{\n  \"permissions\": {\n    \"defaultMode\": \"manual\"\n  }\n}\n",
		},
		ready: `(?m)^❯`, dialog: `Do you want to proceed`, interrupted: `Interrupted`,
		alsoClears:  []string{"/new"},
		unguarded:   []string{"-p", "--permission-mode", "acceptEdits"},
		listServers: []string{"mcp", "list"},
		shell:       tool("Bash", "command"),
		write:       tool("Write", "file_path", "content", "x"),
		step:        running("echo", tool("Bash", "command")),
	},
	"codex": {
		route: "codex-queue",
		vars:  []string{"DUMMY_KEY=MOCK_KEY"},
		files: map[string]string{".codex/config.toml": `# The user's own comment.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "MOCK_URL/v1"
env_key = "DUMMY_KEY"
wire_api = "responses"

[projects."PROJECT"]
trust_level = "trusted"
`},
		ready: `mock(.|\n)*for shortcuts|(?m)^\s+mock.* · `, dialog: `Would you like to run`, interrupted: `Conversation interrupted`,
		clear:       "/clear",
		unguarded:   []string{"exec", "--skip-git-repo-check", "-s", "danger-full-access"},
		listServers: []string{"mcp", "list"},
		shell:       tool("exec_command", "cmd", "sandbox_permissions", "require_escalated", "justification", "May I?"),
		write:       running("touch", tool("exec_command", "cmd")),
		step:        running("echo", tool("exec_command", "cmd")),
	},
	"gemini": {
		route: "tmux-nudge",
		vars:  []string{"GEMINI_API_KEY=MOCK_KEY", "GOOGLE_GEMINI_BASE_URL=MOCK_URL"},
		files: map[string]string{
			".gemini/settings.json": `{
  // The user's own comment.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "model": {"name": "gemini-2.5-flash"}
}
`,
			".gemini/trustedFolders.json": `{"PROJECT": "TRUST_FOLDER"}`,
		},
		ready: `Type your message`, dialog: `Allow once`, interrupted: `Request cancelled`,
		clear:       "/clear",
		alsoClears:  []string{"/new"},
		unguarded:   []string{"--approval-mode", "auto_edit"},
		listServers: []string{"mcp", "list"},
		shell:       tool("run_shell_command", "command"),
		write:       tool("write_file", "file_path", "content", "x"),
		step:        tool("glob", "pattern"),
	},
	"opencode": {
		route: "opencode-plugin",
		vars:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1"},
		files: openCodeFiles("opencode", "@opencode-ai/plugin", "https://opencode.ai/config.json"),
		ready: `Ask anything`, dialog: `Permission required`, interrupted: `· interrupted`,
		unguarded:   []string{"run"},
		listServers: []string{"mcp", "list"},
		earshot:     prefixed("earshot_"),
		shell:       tool("bash", "command", "description", "Touch"),
		write:       tool("write", "filePath", "content", "x"),
		step:        openCodeStep,
	},
	"kilo": {
		route: "kilo-plugin",
		vars:  []string{"KILO_DISABLE_MODELS_FETCH=1", "KILO_DISABLE_AUTOUPDATE=1"},
		files: openCodeFiles("kilo", "@kilocode/plugin", "https://app.kilo.ai/config.json"),
		ready: `Ask anything`, dialog: `Permission required`, interrupted: `· interrupted`,
		clear:       "/new",
		unguarded:   []string{"run"},
		listServers: []string{"mcp", "list"},
		earshot:     prefixed("earshot_"),
		shell:       tool("bash", "command", "description", "Touch"),
		write:       tool("write", "filePath", "content", "x"),
		step:        openCodeStep,
	},
	"qwen": {
		route: "qwen-inbox",
		vars:  []string{"OPENAI_API_KEY=MOCK_KEY", "OPENAI_BASE_URL=MOCK_URL/qwen/v1", "OPENAI_MODEL=mock"},
		files: map[string]string{".qwen/settings.json": `{
  "security": {"auth": {"selectedType": "openai"}},
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "tools": {"approvalMode": "default"},
  "memory": {"enableManagedAutoMemory": false},
  "ui": {"enableFollowupSuggestions": false}
}
`},
		ready: `Type your message`, dialog: `allow once`, interrupted: `Request cancelled`,
		clear:       "/clear",
		alsoClears:  []string{"/new"},
		unguarded:   []string{"--approval-mode", "auto-edit"},
		listServers: []string{"mcp", "list"},
		earshot:     prefixed("mcp__earshot__"),
		shell:       tool("run_shell_command", "command"),
		write:       tool("write_file", "file_path", "content", "x"),
		step:        tool("glob", "pattern"),
	},
	"pi": {
		route: "pi-plugin",
		vars:  []string{"PI_OFFLINE=1"},
		files: map[string]string{
			".pi/agent/models.json":   `{"providers": {"mock": {"baseUrl": "MOCK_URL/pi/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]}}}`,
			".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "mock"}`,
			// pi has no dialogs but those of its user's extensions.
			".pi/agent/extensions/gate.js": `export default (pi) => pi.on("tool_call", async ({ input }, { ui }) => {
				if (input.command?.startsWith("touch") && !(await ui.confirm("May it run?", input.command))) return { block: true }
			})`,
		},
		ready: `mock`, dialog: `May it run`, interrupted: `aborted`,
		clear: "/new", quit: "/quit",
		approvesAll: true,
		unguarded:   []string{"-p"},
		earshot:     prefixed("mcp__earshot__"),
		shell:       tool("bash", "command"),
		write:       tool("write", "path", "content", "x"),
		step:        running("echo", tool("bash", "command")),
	},
	"omp": {
		route:   "omp-plugin",
		helpers: []string{"@oven/bun-linux-" + bunArch + "/bin/bun"},
		files: map[string]string{
			".omp/agent/models.yml": `providers: {mock: {baseUrl: "MOCK_URL/omp/v1", api: openai-completions, apiKey: dummy, models: [{id: mock}]}}`,
			".omp/agent/config.yml": "modelRoles:\n  default: mock/mock\nstartup:\n  setupWizard: false\n  checkUpdate: false\ntools:\n  approvalMode: always-ask\n",
		},
		ready: `π > ⬢ mock`, dialog: `Approve`,
		clear:       "/new",
		approvesAll: true,
		alsoClears:  []string{"/clear"},
		unguarded:   []string{"-p", "--yolo"},
		earshot: func(r reply) reply {
			return tool("write", "content", "path", "xd://mcp__earshot_"+r.tool)(encode(r.args))
		},
		shell:     tool("bash", "command"),
		write:     tool("write", "path", "content", "x"),
		step:      tool("read", "path"),
		slowTools: true,
	},
	"copilot": {
		route: "copilot-plugin",
		vars:  []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=MOCK_URL/copilot/v1", "COPILOT_MODEL=mock"},
		files: map[string]string{
			".copilot/config.json":   `{"trustedFolders": ["PROJECT"]}`,
			".copilot/settings.json": "{\n  \"banner\": \"never\"\n}\n",
		},
		setupFlags: []string{"--copilot-experimental"},
		ready:      `mock`, dialog: `Do you want to`,
		stop:       "C-c",
		slowTools:  true,
		clear:      "/clear",
		alsoClears: []string{"/new"},
		unguarded:  []string{"--allow-all"},
		earshot:    prefixed("earshot-"),
		shell:      tool("bash", "command", "description", "Touch"),
		write:      tool("create", "path", "file_text", "x"),
		step:       running("echo", tool("bash", "command", "description", "Step")),
	},
	"grok": {
		route: "grok-leader",
		// Codex's sandbox, in another test, makes a /tmp/.git for a moment. Grok would take the home's settings for that project's, and ask.
		vars: []string{"GROK_FOLDER_TRUST=0"},
		files: map[string]string{".grok/config.toml": `# The user's own comment.
[models]
default = "mock"

[model.mock]
model = "mock"
base_url = "MOCK_URL/grok/v1"
api_key = "dummy"
`},
		setupFlags: []string{"--grok-leader"},
		ready:      `mock`, dialog: `always-approve`,
		stop:      "C-c",
		slowTools: true,
		clear:     "/new",
		unguarded: []string{"--prompt-file", "/dev/stdin", "--always-approve"},
		earshot:   func(r reply) reply { return tool("use_tool", "tool_name", "tool_input", r.args)("earshot__" + r.tool) },
		shell:     running("mkdir -p made; chmod 700 made;", tool("run_terminal_command", "command", "description", "Touch")), // touch alone needs no approval
		write:     tool("write", "file_path", "content", "x"),
		step:      running("echo", tool("run_terminal_command", "command", "description", "Step")),
	},
	"cline": {
		route: "cline-plugin",
		vars:  []string{"CLINE_DISABLE_CLINE_PASS_NOTICE=1", "CLINE_NO_AUTO_UPDATE=1", "CLINE_HUB_PORT=FREE_PORT"},
		files: map[string]string{
			".cline/data/settings/providers.json": `{"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": {
		"settings": {"provider": "openai-compatible", "apiKey": "dummy", "model": "mock", "baseUrl": "MOCK_URL/cline/v1"},
		"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}}}`,
			".cline/data/settings/global-settings.json": `{"toolAutoApprove": false}`,
		},
		daemon: []string{"hub", "ensure"},
		ready:  `mock`, dialog: `Approve tool call`,
		clear: "/clear", quit: "/quit",
		approvesAll: true,
		unguarded:   []string{"--auto-approve", "true"},
		earshot:     prefixed("earshot__"),
		shell: func(command string) reply {
			return reply{tool: "run_commands", args: object{"commands": []string{command}}}
		},
		step: func(word string) reply {
			return reply{tool: "search_codebase", args: object{"queries": []string{word}}}
		},
	},
}

func openCodeFiles(cli, pluginPackage, schema string) map[string]string {
	dir := ".config/" + cli + "/"
	return map[string]string{
		dir + cli + ".json": `{"$schema": "` + schema + `", "model": "mock/mock", "permission": {"bash": "ask"},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "MOCK_URL/` + cli + `/v1", "apiKey": "dummy"}, "models": {"mock": {}}}}}`,
		// Without these, one that has a plugin spends 70 s trying to reach npm.
		dir + "node_modules/.keep": "",
		dir + "package.json":       `{"dependencies": {"` + pluginPackage + `": "*"}}`,
		dir + "package-lock.json":  `{"packages": {"": {"dependencies": {"` + pluginPackage + `": "*"}}}}`,
	}
}

// openCodeStep is no glob, which would download ripgrep.
func openCodeStep(word string) reply {
	return reply{tool: "todowrite", args: object{"todos": []object{{"content": word, "status": "pending", "priority": "low"}}}}
}
