//go:build full && linux

package leaving

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/mail"
)

func TestTheKilledWorkerOnThePersonsJobCalls(t *testing.T) {
	e := newWorld(t)
	worker := startAgent(e, "worker")
	job := e.JSON("send", "--as", "human", "--expect-reply", "worker", "job")
	worker.wake()
	worker.Kill()
	e.ExpectOneAlert(mesh.AlertMessage, "worker has left")
	e.Run("ack", "--as", "human", job.ID)
	awaitNoKeeper(e)
}

func TestAKilledTeamCalls(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	lead.Kill()
	worker.Kill()
	alert := e.ExpectOneAlert(mesh.AlertStalled, "lead waits for worker. worker has quit or died. lead is offline.")
	e.Run("ack", "--as", "lead", alert.ID)
	awaitNoKeeper(e)
}

func TestALeadThatIgnoresANoticeCalls(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	worker.Kill()
	lead.ignore(mail.NoticeLeft)
	e.ExpectOneAlert(mesh.AlertStalled, "lead was told, and has left it at that")
}

func TestASpentBudgetCalls(t *testing.T) {
	e := newWorld(t).With("EARSHOT_WAKES_PER_HOUR=1")
	lead, worker := teamAtWork(e)
	worker.Send("lead", "result")
	lead.wake()
	lead.ask("worker")
	lead.endTurn()
	worker.Call("messages", nil)
	worker.Send("lead", "second result")
	worker.endTurn()
	e.ExpectOneAlert(mesh.AlertStalled, "worker has answered, but lead is over its wake budget")
}

func TestACLIThatDoesNotComeUpCalls(t *testing.T) {
	e := newWorld(t).WithTmux()
	e.Run("run", "slow", "--", e.StandIn("dialog", "read answer"))
	e.ExpectOneAlert(mesh.AlertBlocked, "slow was started and has not come up")
	e.Run("stop", "slow")
	awaitNoKeeper(e)
}

func TestAWorkerThatNeverEndsCalls(t *testing.T) {
	e := newWorld(t)
	lead, worker := startAgent(e, "lead"), startAgent(e, "worker")
	lead.Call("send", testenv.Args{"to": "worker", "text": "job", "due": 5})
	worker.wake()
	lead.ignore(mail.NoticeOverdue)
	e.ExpectOneAlert(mesh.AlertStalled, "worker is overdue and still in its turn")
}

func TestAfterARebootThereIsOneCall(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	others := []agent{startAgent(e, "ann"), startAgent(e, "bob")}
	e.Run("send", "--as", "human", "--expect-reply", "ann,bob", "job")
	keeper := theKeeper(e)
	for _, a := range append(others, lead, worker) {
		a.Kill()
	}
	signalAll(t, syscall.SIGKILL, keeper)
	time.Sleep(25 * time.Second)

	began := time.Now()
	e.Run("agents")
	e.ExpectOneAlert(mesh.AlertStalled, "ann has left", "bob has left", "lead waits for worker")
	if took := time.Since(began); took < time.Minute {
		t.Errorf("the call came within %v", took)
	}
}

func TestALeadThatWaitsForALongJobCallsNobody(t *testing.T) {
	e := newWorld(t)
	lead, worker := startAgent(e, "lead"), startAgent(e, "worker")
	e.Run("send", "--as", "human", "--expect-reply", "lead", "project")
	lead.wake()
	lead.ask("worker")
	lead.endTurn()
	worker.wake()
	e.ExpectNoAlert()

	worker.Send("lead", "result")
	lead.wake()
	lead.Send("human", "result")
	awaitNoKeeper(e)
}

func TestThePersonsPauseCallsNobody(t *testing.T) {
	e := newWorld(t)
	lead := startAgent(e, "lead")
	startAgent(e, "worker")
	e.Run("pause")
	lead.ask("worker")
	e.Run("send", "--as", "human", "--expect-reply", "worker", "job")
	e.ExpectNoAlert()
}

func TestThePersonsStopCallsNobody(t *testing.T) {
	e := newWorld(t).WithTmux()
	hello := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"cli","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	e.Run("run", "worker", "--", e.StandIn("cli", "{ echo '"+hello+"'; cat; } | earshot mcp"))
	testenv.Eventually(t, "it is online", func() bool { return e.JSON("agents").Agent("worker").Online })
	e.Run("send", "--as", "human", "--expect-reply", "worker", "job")
	e.Run("send", "--as", "lead", "--expect-reply", "worker", "job")
	e.Run("stop", "worker")
	e.ExpectNoAlert()
	awaitNoKeeper(e)
}

func TestALaptopThatWakesWithItsTeamCallsNobody(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	keeper := theKeeper(e)
	signalAll(t, syscall.SIGSTOP, keeper, lead.Cmd.Process.Pid, worker.Cmd.Process.Pid)
	time.Sleep(70 * time.Second)
	signalAll(t, syscall.SIGCONT, keeper)
	time.Sleep(3 * time.Second) // in which the agents seem to have been offline all the while
	signalAll(t, syscall.SIGCONT, lead.Cmd.Process.Pid, worker.Cmd.Process.Pid)
	e.ExpectNoAlert()
	if got := lead.Call("messages", nil); len(got.Messages) > 0 || theKeeper(e) != keeper {
		t.Errorf("the keeper has changed, or the lead was told %s", got.Text)
	}
}

func TestLastWeeksRequestsCallNobody(t *testing.T) {
	e := newWorld(t)
	lead, worker := teamAtWork(e)
	e.Run("send", "--as", "human", "--expect-reply", "worker", "job")
	keeper := theKeeper(e)
	lead.Close()
	worker.Close()
	signalAll(t, syscall.SIGKILL, keeper)
	files, _ := filepath.Glob(filepath.Join(e.Dir, "*", "*.json*"))
	lastWeek := time.Now().AddDate(0, 0, -6).UTC().Format(`"2006-01-02T`)
	for _, file := range append(files, filepath.Join(e.Dir, "watch.json")) {
		content, _ := os.ReadFile(file)
		testenv.Must(t, os.WriteFile(file, regexp.MustCompile(`"\d{4}-\d\d-\d\dT`).ReplaceAll(content, []byte(lastWeek)), 0o600))
	}

	lead, worker = startAgent(e, "lead"), startAgent(e, "worker")
	e.ExpectNoAlert()
	lead.Close()
	worker.Close()
	e.ExpectNoAlert()
	awaitNoKeeper(e)
}
