package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/cmd/internal/ask"
)

func TestARunIsRefusedWithTheNameOfSettingsThatCannotBeRead(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", t.TempDir())
	project := t.TempDir()
	file := filepath.Join(project, ".gemini", "settings.json")
	if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(`{"tools": {`), 0o600); err != nil {
		t.Fatal(err)
	}
	var turn ask.Turn
	turn.Cwd = project
	turn.Scratch = t.TempDir()
	if _, err := readOnly(turn); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v, want an error that names %s", err, file)
	}
}
