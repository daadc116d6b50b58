package setup

import (
	"fmt"
	"slices"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
)

// Obstacles are the settings of the user's, or of their administrator's, that keep earshot from working in a CLI.
// Setup changes none of them. It names them, and so does check.
type Obstacles struct {
	// fatal are those with which the CLI has no working server, and partial the others.
	fatal, partial []string
}

func (c *CLI) obstaclesTo(found *Entry) Obstacles {
	var o Obstacles
	server := c.Server()
	if found.Disabled || found.Enabled != nil && !*found.Enabled {
		o.Stops(server.Change().File + " turns the entry " + found.Name + " off")
	}
	if list, isList := server.(ServerEntry); isList {
		o.SecondEntryIn(list, found.Name)
	}
	if c.Obstacles != nil {
		c.Obstacles(&o, found)
	}
	return o
}

// Stops notes a setting with which the CLI has no working server.
func (o *Obstacles) Stops(setting string) {
	o.fatal = append(o.fatal, setting+", so earshot's server does not start: change that")
}

// Limits notes what the CLI works without. It passes over "".
func (o *Obstacles) Limits(finding string) {
	if finding != "" {
		o.partial = append(o.partial, finding)
	}
}

// AsksForApproval ends a finding about approvals that do not hold.
const AsksForApproval = ", so an agent that mail has woken can stop at a dialog"

// StopsIfListed is for a setting that lists the servers that are off.
func (o *Obstacles) StopsIfListed(server string, files []string, key ...string) {
	for _, file := range files {
		if patterns, _ := cli.Setting[[]string]([]string{file}, key...); cli.MatchesAny(patterns, server) {
			o.Stops(fmt.Sprintf("%s has %s in %s", file, server, configfile.Path(key)))
		}
	}
}

// StopsUnlessListed is for a setting that lists the only servers that may run, if it lists any.
func (o *Obstacles) StopsUnlessListed(server string, files []string, key ...string) {
	if patterns, file := cli.Setting[[]string](files, key...); len(patterns) > 0 && !cli.MatchesAny(patterns, server) {
		o.Stops(fmt.Sprintf("%s leaves %s out of %s", file, server, configfile.Path(key)))
	}
}

// HidesTools is for an entry's two lists of tools: the only ones that are offered, and those that are not.
func (o *Obstacles) HidesTools(server ServerEntry, name, onlyKey, exceptKey string) {
	files := []string{server.File}
	only, hasOnly := cli.Setting[[]string](files, server.List.Child(name).Child(onlyKey)...)
	except, _ := cli.Setting[[]string](files, server.List.Child(name).Child(exceptKey)...)
	for _, tool := range toolsForMail {
		if hasOnly != "" && !cli.MatchesAny(only, tool) || cli.MatchesAny(except, tool) {
			o.Limits(fmt.Sprintf("its entry in %s hides the tool %s, which mail needs: see its %s and %s", server.File, tool, onlyKey, exceptKey))
		}
	}
}

var toolsForMail = []string{"messages", "send"}

// Overruled is for the rules of Claude Code and Qwen Code, of which deny and ask win over allow.
func (o *Obstacles) Overruled(server string, files []string) {
	coversMail := func(rule string) bool {
		return slices.ContainsFunc(toolsForMail, func(tool string) bool {
			return cli.MatchesAny([]string{rule, rule + "__*"}, MCPToolName(server, tool))
		})
	}
	for _, file := range files {
		for _, list := range []struct{ key, effect string }{{"deny", ", so it cannot use mail"}, {"ask", AsksForApproval}} {
			rules, _ := cli.Setting[[]string]([]string{file}, "permissions", list.key)
			if i := slices.IndexFunc(rules, coversMail); i >= 0 {
				o.Limits(fmt.Sprintf("%s has %s in permissions.%s%s", file, rules[i], list.key, list.effect))
			}
		}
	}
}

// SecondEntryIn names any other entry that starts earshot, and so gives each session a second server.
func (o *Obstacles) SecondEntryIn(list ServerEntry, kept string) {
	entries, _ := list.entries(configfile.Peek(list.File)) // the CLI reports a bad file itself
	for _, other := range entries {
		if other.Name != kept && other.ServesOwnTools() {
			o.SecondEntry(other.Name, list.File)
		}
	}
}

// SecondEntry is [Obstacles.SecondEntryIn] for one entry.
func (o *Obstacles) SecondEntry(name, file string) {
	o.Limits(fmt.Sprintf("the entry %s in %s starts earshot a second time: unless you mean that, delete it", name, file))
}

// CallsOtherEntry says so if the hooks call an entry that has since been renamed, or is "".
func CallsOtherEntry(cli string, hooks HookList, found *Entry) string {
	if called := hooks.Server(); called != "" && called != NameFor(found) {
		return fmt.Sprintf("its hooks call the server %s, but the entry is called %s: run `earshot setup %s`", called, found.Name, cli)
	}
	return ""
}
