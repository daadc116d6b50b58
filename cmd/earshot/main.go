// Earshot lets coding agents in different terminals message each other by name.
package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/mattn/go-colorable"
	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func main() { os.Exit(execute(os.Args)) }

func execute(argv []string) int {
	args := arguments(argv)
	if len(args) > 0 && args[0] == "hook" {
		relayHook(args[1:])
		return exitDone // another status would stop the person's prompt
	}

	// A Windows console prints escape sequences unless told otherwise.
	restoreConsole := colorable.EnableColorsStdout(nil)
	defer restoreConsole()

	a := new(app)
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return exitDone
	}
	if !a.started {
		a.json = asksForJSON(args)
		err = usageError(command, err)
	}
	a.printError(err)
	return exitCode(err)
}

// guesses are the words that people try for a command.
var guesses = map[string][]string{
	"agents":   {"list", "ls", "who"},
	"check":    {"status", "doctor", "health"},
	"history":  {"log"},
	"messages": {"read", "inbox"},
	"register": {"join"},
	"requests": {"jobs", "owed", "pending"},
	"setup":    {"install", "init"},
	"up":       {"start", "team"},
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "earshot",
		Short: "Coding agents in different terminals message each other by name",
		Example: `  earshot setup                     # add earshot to your agent CLIs, then start them
  earshot attach                    # watch every agent's mail live
  earshot send codex "draw a logo"  # write to one yourself
  earshot check                     # if something does not work`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.as, "as", "", "who is speaking (default $EARSHOT_NAME, else human in a terminal, else script)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print what the matching MCP tool returns")
	_ = root.RegisterFlagCompletionFunc("as", a.completeName)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			command.SuggestFor = guesses[command.Name()]
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	group("Messages:",
		a.sendCommand(),
		a.messagesCommand(),
		a.ackCommand(),
		a.requestsCommand(),
		a.historyCommand(),
		a.redactCommand(),
		a.askCommand(),
		a.pingCommand(),
		a.pingsCommand(),
	)
	group("Watching:",
		a.attachCommand(),
		a.boardCommand(),
		a.watchCommand(),
		a.agentsCommand(),
		a.checkCommand(),
	)
	group("Agents:",
		a.setupCommand(),
		a.upCommand(),
		a.downCommand(),
		a.runCommand(),
		a.interruptCommand(),
		a.stopCommand(),
		a.registerCommand(),
		a.forgetCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
	)
	group("Servers:",
		a.mcpCommand(),
		a.serveCommand(),
		a.linkCommand(),
	)
	root.AddCommand(a.launchCommand(), a.deliverCommand(), a.notifyCommand(), a.keepWatchCommand())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(earshot completion bash)"
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "dev"
	}
	return info.Main.Version
}
