package e2e

import (
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestCheckNamesTheAgentsThatRunAnotherVersion(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Agent("current")
	for name, version := range map[string]string{"ann": "v0.1", "bob": "", "gone": "v0.1"} {
		m, err := mesh.Open(e.Dir, mesh.Options{Version: version})
		testenv.Must(t, err)
		t.Cleanup(m.Close)
		session := m.NewSession(mesh.Identity{})
		t.Cleanup(session.Close)
		testenv.Must(t, session.Join(mesh.Request{Name: name}))
		if name == "gone" {
			session.Close()
		}
	}
	if said := e.Run("check"); !strings.Contains(said, "another version of earshot: ann, bob\n") {
		t.Errorf("check said\n%s", said)
	}
}
