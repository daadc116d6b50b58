//go:build full && linux

package leaving

import (
	"os/exec"
	"testing"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

func TestASenderThatIsKilledOnceItsMailIsStoredStillCalls(t *testing.T) {
	strace, err := exec.LookPath("strace")
	if err != nil {
		t.Skip("this needs strace")
	}
	e := newWorld(t)
	e.Run("send", "--as", "ann", "--quiet", "human", "makes the logs")
	send := e.Program(strace, "-f", "-b", "execve", "-e", "trace=fsync,fdatasync", "-e", "inject=fsync,fdatasync:signal=KILL", testenv.Binary, "send", "--as", "ann", "human", "last words")
	if send.Run() == nil {
		t.Fatal("the send was not killed")
	}
	e.Run("agents") // in case the kill came before the keeper's start
	e.ExpectOneAlert(mesh.AlertMessage, "last words")
	awaitNoKeeper(e)
}
