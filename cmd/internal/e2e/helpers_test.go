package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh/view"
)

func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func putFile(t *testing.T, path, content string) {
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o600))
}

func expectTexts(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

func wantTexts(t *testing.T, result testenv.Result, want ...string) {
	t.Helper()
	if got := result.Texts(); !slices.Equal(got, want) {
		t.Fatalf("the mail is %.60q, want %.60q", got, want)
	}
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func untilAgent(e *testenv.Env, name, state string, holds func(view.Agent) bool) {
	e.T.Helper()
	testenv.Eventually(e.T, name+" is "+state, func() bool { return holds(e.JSON("agents").Agent(name)) })
}

func awaitWaiting(e *testenv.Env, name string) {
	e.T.Helper()
	untilAgent(e, name, "waiting", func(a view.Agent) bool { return a.Waiting })
}
