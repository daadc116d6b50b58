package clis

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"earshot/cmd/internal/configfile"
)

// Codex has no step for approval: it goes by the tools' annotations.
func init() {
	support(&cli{
		name:             "codex",
		title:            "Codex",
		locate:           newestCodex,
		server:           func() serverStep { return codexServer() },
		extraSteps:       func() []step { return []step{codexPassesHome{}, newCodexHooksStep(), codexUnloading{}} },
		hookProblem:      codexHookProblem,
		obstacles:        codexObstacles,
		interpretHook:    codexMeaning,
		homeVariables:    []string{codexHome},
		client:           "codex-mcp-client",
		behavior:         codexBehavior,
		host:             codexHost,
		shownSessions:    codexShownSessions,
		sessionVariables: []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID"},
		oneShot:          codexOneShot,
		resumes:          true,
		forks:            true,
		withName:         codexWithName,
	})
}

// newestCodex finds the Windows app's codex.exe, which moves with each update.
func newestCodex() string {
	if runtime.GOOS != "windows" {
		return ""
	}
	var newest string
	var newestTime time.Time
	bin := filepath.Join(os.Getenv("LOCALAPPDATA"), "OpenAI", "Codex", "bin")
	folders, _ := os.ReadDir(bin)
	for _, folder := range folders {
		path := filepath.Join(bin, folder.Name(), "codex.exe")
		info, err := os.Stat(path)
		if err == nil && !strings.HasPrefix(folder.Name(), ".") && info.ModTime().After(newestTime) {
			newest = path
			newestTime = info.ModTime()
		}
	}
	return newest
}

func codexDir() string { return envOr(codexHome, home(".codex")) }

func codexConfig() string { return filepath.Join(codexDir(), codexConfigName) }

func codexServer() serverEntry {
	return serverEntry{file: codexConfig(), list: configfile.Path{"mcp_servers"}, passedOn: codexHome}
}

// codexBehavior avoids the stateless protocol, under which Codex shares one server among its terminals.
func codexBehavior() Behavior { return Behavior{InitializeOverStdio: true} }
