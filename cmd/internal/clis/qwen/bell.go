package qwen

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"earshot/cmd/internal/cli"
	"earshot/cmd/internal/configfile"
	"earshot/cmd/internal/host"
	"earshot/mesh"
)

// Qwen Code gives these variables to its servers.
const (
	socketVariable = "QWEN_CODE_MESSAGING_SOCKET"
	tokenVariable  = "QWEN_CODE_MESSAGING_TOKEN"
)

// A sessionRecord is what Qwen Code keeps about each of its running sessions.
type sessionRecord struct {
	SessionID string `json:"sessionId"`
	Kind      string `json:"kind"`
	Socket    string `json:"ipcPath"`
}

// readRecord returns the record of this server's parent, which is empty if there is none.
func readRecord() sessionRecord {
	return cli.SettingIn[sessionRecord](filepath.Join(configDir(), "sessions", strconv.Itoa(os.Getppid())+".json"))
}

func identify(client host.Client) host.Host {
	record := readRecord()
	if record.Kind != "tui" {
		return host.Host{Route: host.NoBell("Qwen Code can be woken only in a terminal, and must start earshot directly, as `earshot setup` arranges")}
	}
	h := host.Host{Resume: record.SessionID, Interactive: true, Process: host.ParentID()}
	if !client.HasBellFor(record.SessionID) {
		h.Route = bellRoute(record)
	}
	h.Events = []host.EventSource{host.HookCommandsAt(host.ParentID())}
	h.Route.Hooks = mesh.Hooks{ReportsEveryEnd: true, HidesTurnStarts: true}
	return h
}

func bellRoute(record sessionRecord) mesh.Route {
	// Every descendant of a session inherits its variables, so they may be an outer session's.
	if record.Socket == "" || record.Socket != os.Getenv(socketVariable) {
		return host.NoBell("this Qwen Code gave earshot no inbox: restart it without agents.crossSessionMessaging set to false")
	}
	route := inbox().Route()
	route.BetweenTurns = true
	return route
}

func inbox() host.Inbox {
	return host.Inbox{
		CLI:     "qwen",
		Title:   "Qwen Code",
		Socket:  os.Getenv(socketVariable),
		Restart: "qwen --continue",
		Setting: configfile.Path{"agents", "crossSessionInbound"},
		Files:   settingsFiles,
		Frames:  frames,
	}
}

func frames(bell string) string {
	const format = `{"msgV":1,"type":"auth","token":%s}` + "\n" +
		`{"msgV":1,"msgId":"%s","type":"user","fromName":"earshot","message":{"role":"user","content":%s}}` + "\n"
	return fmt.Sprintf(format, cli.JSONText(os.Getenv(tokenVariable)), rand.Text(), cli.JSONText(bell))
}
