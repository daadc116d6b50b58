package testenv

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"earshot/mesh"
)

// RecordAlerts sets notify, in the settings file, to a program that keeps each alert for [Env.Alerts].
func (e *Env) RecordAlerts() *Env {
	e.T.Helper()
	settings := filepath.Join(e.Home, ".config", "earshot", "config.toml")
	Must(e.T, os.MkdirAll(filepath.Dir(settings), 0o700))
	Must(e.T, os.WriteFile(settings, []byte("notify = '"+e.StandIn("notify", "cat >>alerts.jsonl")+"'\n"), 0o600))
	return e
}

// Alerts returns those that have reached the person, oldest first.
func (e *Env) Alerts() (alerts []mesh.Alert) {
	content, _ := os.ReadFile(filepath.Join(e.Home, "alerts.jsonl"))
	for line := range strings.Lines(string(content)) {
		var alert mesh.Alert
		if json.Unmarshal([]byte(line), &alert) == nil { // the last may be half-written
			alerts = append(alerts, alert)
		}
	}
	return alerts
}

// ExpectOneAlert waits for the first alert, and for long enough to see that no second one follows. It runs no earshot process.
func (e *Env) ExpectOneAlert(kind string, says ...string) mesh.Alert {
	e.T.Helper()
	began := time.Now()
	for len(e.Alerts()) == 0 && time.Since(began) < 4*time.Minute {
		time.Sleep(200 * time.Millisecond)
	}
	e.T.Logf("waited %v for the alert", time.Since(began).Round(time.Second))
	time.Sleep(12 * time.Second)
	alerts := e.Alerts()
	if len(alerts) != 1 || alerts[0].Kind != kind {
		e.T.Fatalf("want one %s alert, got %+v", kind, alerts)
	}
	for _, words := range says {
		if !strings.Contains(alerts[0].Text, words) {
			e.T.Errorf("the alert lacks %q: %s", words, alerts[0].Text)
		}
	}
	return alerts[0]
}

// ExpectNoAlert lets more time pass than a notice and a stall would take.
func (e *Env) ExpectNoAlert() {
	e.T.Helper()
	time.Sleep(100 * time.Second)
	if alerts := e.Alerts(); len(alerts) > 0 {
		e.T.Fatalf("the person was called: %+v", alerts)
	}
}
