package clis

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"earshot/cmd/internal/configfile"
)

func init() {
	support(&cli{
		name:             "grok",
		title:            "Grok",
		server:           grokServer,
		extraSteps:       grokSteps,
		hookProblem:      grokHookProblem,
		advice:           grokAdvice,
		readHook:         readGrokHook,
		interpretHook:    grokMeaning,
		client:           "grok-shell-" + serverName,
		host:             grokHost,
		sessionVariables: []string{grokSession},
		oneShot:          grokOneShot,
		resumes:          true,
		forks:            true,
	})
}

func grokPath(elements ...string) string {
	return filepath.Join(envOr("GROK_HOME", home(".grok")), filepath.Join(elements...))
}

func grokConfig() string { return grokPath("config.toml") }

func grokServer() serverStep {
	return serverEntry{file: grokConfig(), list: configfile.Path{"mcp_servers"}}
}

func grokSteps() []step { return append([]step{grokApproval{}, grokHooks()}, grokLeader().steps()...) }

func grokLeader() optIn {
	return optIn{file: grokConfig(), path: configfile.Path{"cli", "use_leader"}, record: grokPath("earshot.txt")}
}

func grokAdvice() string {
	if grokLeader().isOn() {
		return ""
	}
	return "mail can wake it only through its leader, a daemon that all its terminals then share. " +
		"`earshot setup grok --grok-leader` turns that on with use_leader = true"
}

// grokApproval keeps earshot's rules at the start of a list in TOML, where they can be taken out again as text.
type grokApproval struct{}

var (
	grokAllowed     = configfile.Path{"permission", "allow"}
	grokAllowedList = regexp.MustCompile(`\ballow\s*=\s*\[`)
)

func grokRules() []string { return messagingToolsAs("MCPTool(earshot__%s)") }

func hasAllGrokRules(rules []string) bool {
	isMissing := func(rule string) bool { return !slices.Contains(rules, rule) }
	return !slices.ContainsFunc(grokRules(), isMissing)
}

func grokRulesText() string { return `"` + strings.Join(grokRules(), `", "`) + `", ` }

func (grokApproval) change() Change { return Change{What: approval, File: grokConfig()} }

func (grokApproval) add(file *configfile.File, _ choices) error {
	var rules []string
	found, err := file.Get(grokAllowed, &rules)
	if err != nil || hasAllGrokRules(rules) {
		return err
	}
	wanted := append(grokRules(), rules...)
	if !found {
		return file.Set(grokAllowed, wanted)
	}
	text := file.Text()
	for _, match := range grokAllowedList.FindAllStringIndex(text, -1) {
		proposal := text[:match[1]] + grokRulesText() + text[match[1]:]
		_, err := configfile.FromText(grokConfig(), proposal).Get(grokAllowed, &rules)
		if err == nil && slices.Equal(rules, wanted) {
			file.Rewrite(proposal)
			return nil
		}
	}
	return file.Set(grokAllowed, wanted)
}

func (grokApproval) remove(file *configfile.File) error {
	var rules []string
	if _, err := file.Get(grokAllowed, &rules); err != nil {
		return err
	}
	theirs := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(grokRules(), rule) })
	switch {
	case !hasAllGrokRules(rules): // setup adds all or none
		return nil
	case strings.Contains(file.Text(), grokRulesText()):
		file.Rewrite(strings.Replace(file.Text(), grokRulesText(), "", 1))
		return nil
	case len(theirs) == 0:
		return removeWithEmptyTable(file, grokAllowed)
	}
	return file.Set(grokAllowed, theirs)
}
