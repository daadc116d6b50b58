package clis

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/process"
	"earshot/cmd/internal/state"
)

// Obstacles are the settings of the user's, or of their administrator's, that keep earshot from working in a CLI.
// Setup changes none of them. It names them, and so does check.
type obstacles struct {
	// fatal are those with which the CLI has no working server, and partial the others.
	fatal, partial []string
}

func (c *cli) obstaclesTo(found *entry) obstacles {
	var o obstacles
	server := c.server()
	if found.Disabled || found.Enabled != nil && !*found.Enabled {
		o.stops(server.change().File + " turns the entry " + found.name + " off")
	}
	if list, isList := server.(serverEntry); isList {
		o.secondEntryIn(list, found.name)
	}
	if c.obstacles != nil {
		c.obstacles(&o, found)
	}
	return o
}

func (o *obstacles) stops(setting string) {
	o.fatal = append(o.fatal, setting+", so earshot's server does not start: change that")
}

// limits passes over "".
func (o *obstacles) limits(finding string) {
	if finding != "" {
		o.partial = append(o.partial, finding)
	}
}

const asksForApproval = ", so an agent that mail has woken can stop at a dialog"

// stopsIfListed is for a setting that lists the servers that are off.
func (o *obstacles) stopsIfListed(server string, files []string, key ...string) {
	for _, file := range files {
		if patterns, _ := setting[[]string]([]string{file}, key...); matchesAny(patterns, server) {
			o.stops(fmt.Sprintf("%s has %s in %s", file, server, configfile.Path(key)))
		}
	}
}

// stopsUnlessListed is for a setting that lists the only servers that may run, if it lists any.
func (o *obstacles) stopsUnlessListed(server string, files []string, key ...string) {
	if patterns, file := setting[[]string](files, key...); len(patterns) > 0 && !matchesAny(patterns, server) {
		o.stops(fmt.Sprintf("%s leaves %s out of %s", file, server, configfile.Path(key)))
	}
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return matches
	})
}

// hidesTools is for an entry's two lists of tools: the only ones that are offered, and those that are not.
func (o *obstacles) hidesTools(server serverEntry, name, onlyKey, exceptKey string) {
	files := []string{server.file}
	only, hasOnly := setting[[]string](files, server.list.Child(name).Child(onlyKey)...)
	except, _ := setting[[]string](files, server.list.Child(name).Child(exceptKey)...)
	for _, tool := range toolsForMail {
		if hasOnly != "" && !matchesAny(only, tool) || matchesAny(except, tool) {
			o.limits(fmt.Sprintf("its entry in %s hides the tool %s, which mail needs: see its %s and %s", server.file, tool, onlyKey, exceptKey))
		}
	}
}

var toolsForMail = []string{"messages", "send"}

// overruled is for the rules of Claude Code and Qwen Code, of which deny and ask win over allow.
func (o *obstacles) overruled(server string, files []string) {
	coversMail := func(rule string) bool {
		return slices.ContainsFunc(toolsForMail, func(tool string) bool {
			return matchesAny([]string{rule, rule + "__*"}, mcpToolName(server, tool))
		})
	}
	for _, file := range files {
		for _, list := range []struct{ key, effect string }{{"deny", ", so it cannot use mail"}, {"ask", asksForApproval}} {
			rules, _ := setting[[]string]([]string{file}, "permissions", list.key)
			if i := slices.IndexFunc(rules, coversMail); i >= 0 {
				o.limits(fmt.Sprintf("%s has %s in permissions.%s%s", file, rules[i], list.key, list.effect))
			}
		}
	}
}

// secondEntryIn names any other entry that starts earshot, and so gives each session a second server.
func (o *obstacles) secondEntryIn(list serverEntry, kept string) {
	file, err := configfile.Load(list.file)
	if err != nil {
		return
	}
	entries, _ := list.entries(file) // the CLI reports a bad file itself
	for _, other := range entries {
		if other.name != kept && other.servesOwnTools() {
			o.secondEntry(other.name, list.file)
		}
	}
}

func (o *obstacles) secondEntry(name, file string) {
	o.limits(fmt.Sprintf("the entry %s in %s starts earshot a second time: unless you mean that, delete it", name, file))
}

// sandboxed is for a sandbox that holds the CLI's MCP servers too, and lets them write only to the given folders.
func (o *obstacles) sandboxed(found *entry, setting string, writable []string, remedy string) {
	folder := cmp.Or(found.Env["EARSHOT_DIR"], home(".earshot"))
	reaches := func(granted string) bool {
		return state.Contains(inHome(strings.TrimRight(granted, "*")), inHome(folder))
	}
	if !slices.ContainsFunc(writable, reaches) {
		o.fatal = append(o.fatal, fmt.Sprintf("%s puts earshot's server into a sandbox, which has not been opened to %s: %s", setting, folder, remedy))
	}
}

func inHome(name string) string {
	if rest, found := strings.CutPrefix(name, "~"); found {
		return home(rest)
	}
	return name
}

// setting returns a value from the first of the files that has it, and that file, or "".
func setting[Value any](files []string, key ...string) (value Value, file string) {
	for _, name := range files {
		var found Value
		if isSet, err := readSetting(name, key, &found); isSet && err == nil { // the CLI reports a bad file itself
			return found, name
		}
	}
	return value, ""
}

// readSetting is configfile.Read, also for the property lists in which macOS keeps managed settings.
func readSetting(name string, key configfile.Path, into any) (found bool, err error) {
	if filepath.Ext(name) != ".plist" || !isFile(name) {
		return configfile.Read(name, key, into)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	converted, err := process.Output(command(ctx, "plutil", "-convert", "json", "-o", "-", name))
	if err != nil {
		return false, err
	}
	return configfile.FromText(name, converted).Get(key, into)
}

// systemRoot is put before the paths of managed settings. Only tests set it.
var systemRoot string

// managedFolder returns the one of three folders that is this system's.
func managedFolder(linux, mac, windows string) string {
	return systemRoot + cmp.Or(map[string]string{"darwin": mac, "windows": windows}[runtime.GOOS], linux)
}

// callsOtherEntry says so if the hooks call an entry that has since been renamed, or is "".
func callsOtherEntry(cli string, hooks hookList, found *entry) string {
	if called := hooks.server(); called != "" && called != nameFor(found) {
		return fmt.Sprintf("its hooks call the server %s, but the entry is called %s: run `earshot setup %s`", called, found.name, cli)
	}
	return ""
}
