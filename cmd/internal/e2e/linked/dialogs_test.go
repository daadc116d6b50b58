//go:build nats || full

package linked

import (
	"errors"
	"testing"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

func TestADialogDoesNotCrossTheLink(t *testing.T) {
	t.Parallel()
	server, laptop, gpu := linkTwo(t)
	dialog, output := laptop.Claude("bob").Ask("Bash", testenv.Args{"command": "echo only-for-the-person"})
	gpu.sees("bob@laptop", func(bob view.Agent) bool { return bob.Activity == mesh.Blocked })

	err := gpu.Person().Answer(t.Context(), "bob@laptop", dialog.ID, control.Answer{Decision: control.Allow})
	answer := `{"verb":"answer","agent":"bob","dialog":"` + dialog.ID + `","answer":{"decision":"allow"}}`
	gpu.Run("send", "--as", "human", "bob@laptop", answer)
	laptop.holds("bob", answer)
	if !errors.Is(err, control.ErrUnreachable) || len(output) > 0 {
		t.Errorf("the answer got %v, and the hook has %d outputs", err, len(output))
	}
	if found := gpu.Finish(gpu.Program("/bin/sh", "-c", `grep -rl only-for-the-person "$0" "$1"`, gpu.Root, server.Store)); found.Stdout != "" {
		t.Errorf("the dialog is in %s", found.Stdout)
	}
}
