package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"earshot/cmd/internal/render"
	"earshot/logs/confined"
)

// oldServerTimeout is how long the original earshot-mcp takes an untouched file for a live agent.
const oldServerTimeout = 15 * time.Second

// oldServerWarning says what to do about an original earshot-mcp that is running in the folder, or is "".
func (a *app) oldServerWarning() string {
	names := oldServerAgents(confined.Root(a.mesh.Dir()).Join("agents"))
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("the original earshot-mcp is running here, as %s. It and earshot overwrite each other's files in agents/ "+
		"and share no mail: stop it first, by changing its entry and restarting that CLI", strings.Join(names, ", "))
}

func (a *app) warnOfOldServer() {
	if warning := a.oldServerWarning(); warning != "" {
		a.log.Warn().Msg(render.Inert(warning))
	}
}

// oldServerAgents lists the names that an original earshot-mcp holds.
func oldServerAgents(dir confined.Path) []string {
	files, _ := dir.List() // a folder that cannot be listed shows none
	var names []string
	for _, file := range files {
		name, isJSON := strings.CutSuffix(file.Name(), ".json")
		if isJSON && isLiveOldRecord(dir.Join(file.Name())) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// isLiveOldRecord tells earshot-mcp's file from a profile by its owner, which is a
// string and not an object. Its heartbeat is the file's modification time.
func isLiveOldRecord(path confined.Path) bool {
	info, err := os.Lstat(path.String())
	if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()).Abs() > oldServerTimeout {
		return false
	}
	content, err := path.ReadFile()
	if err != nil {
		return false
	}
	var record struct {
		Owner string `json:"owner"`
	}
	err = json.Unmarshal(content, &record)
	return err == nil && record.Owner != ""
}
