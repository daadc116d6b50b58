package grok

import (
	"os"
	"path/filepath"
	"testing"

	"earshot/cmd/internal/cli"
)

func TestARequiredSandboxOutranksTheVariableAndThatTheSettings(t *testing.T) {
	cli.SystemRoot = t.TempDir()
	t.Cleanup(func() { cli.SystemRoot = "" })
	for _, c := range []struct{ required, variable, configured, want string }{
		{"strict", "off", "off", "strict"},
		{"off", "strict", "strict", ""},
		{"", "strict", "off", "strict"},
		{"", "off", "strict", ""},
		{"", "", "strict", "strict"},
	} {
		home := t.TempDir()
		t.Setenv("GROK_HOME", home)
		t.Setenv("GROK_SANDBOX", c.variable)
		for file, profile := range map[string]string{"requirements.toml": c.required, "config.toml": c.configured} {
			if profile == "" {
				continue
			}
			if err := os.WriteFile(filepath.Join(home, file), []byte("sandbox.profile = '"+profile+"'\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := sandbox(); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
