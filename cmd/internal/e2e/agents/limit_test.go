//go:build full && linux

package agents

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/mesh"
	"earshot/mesh/mail"
)

// playLimit obeys task:limit:RESET, which it can answer only from that Unix time on.
func (t task) playLimit() reply {
	seconds, _ := strconv.ParseInt(t.detail, 10, 64)
	if reset := time.Unix(seconds, 0); time.Now().Before(reset) {
		return reply{limitedUntil: reset}
	}
	return t.answer()
}

// refuseUntil answers with a usage limit, as each CLI's vendor would.
func refuseUntil(w http.ResponseWriter, cli string, reset time.Time) {
	wait := time.Until(reset)
	refusal := object{"type": "usage_limit_reached", "resets_at": reset.Unix(), "message": "usage limit"}
	if cli == "claude" { // it names a reset only with a subscription, whose words these are
		wait = time.Hour
		refusal = object{"type": "rate_limit_error", "message": "You've hit your session limit · resets " + reset.UTC().Format("3:04pm (UTC)")}
	}
	if cli == "gemini" {
		violation := object{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": []object{{"quotaId": "GenerateRequestsPerDay"}}}
		refusal = object{"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "quota", "details": []object{violation}}
	}
	w.Header().Set("Retry-After", fmt.Sprint(int(wait.Seconds())+1))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprint(w, encode(object{"type": "error", "error": refusal}))
}

func TestALimitedWorkerGoesOnAfterTheResetWithNothingTyped(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"claude", "codex", "codex --no-daemon", "opencode", "kilo"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			cli, args := strings.Fields(command)[0], strings.Fields(command)[1:]
			w := newWorld(t, cli)
			w.setup()
			bob := w.open("bob", cli, args...).join()

			reset := time.Now().Add(150 * time.Second).Truncate(time.Minute)
			w.Run("send", "--as", "ann", "--expect-reply", "bob", fmt.Sprint("task:limit:", reset.Unix()))
			bob.await("it is limited", func() bool { return w.agent("bob").Activity == mesh.Limited })
			if until := w.agent("bob").LimitedUntil; until.Sub(reset).Abs() > 5*time.Second {
				t.Errorf("it is limited until %v, and not %v:\n%s", until, reset, bob.screen())
			}
			told := w.JSON("messages", "--as", "ann", "--wait", "30s").Messages
			if len(told) != 1 || told[0].Notice != mail.NoticeLimited || !strings.Contains(told[0].Text, mesh.Clock(reset, time.Now())) {
				t.Errorf("the asker was told %+v", told)
			}

			asked := len(bob.requests())
			if to := w.JSON("send", "--as", "cy", "bob", "note:meanwhile").Recipients[0]; to.Status != mesh.NextCall || !strings.Contains(to.Why, "limit") {
				t.Errorf("another sender was told %+v", to)
			}
			time.Sleep(time.Until(reset) - time.Second)
			if len(bob.requests()) > asked || w.agent("bob").Activity != mesh.Limited {
				t.Errorf("it is %s before the reset:\n%s", w.agent("bob").Activity, bob.screen())
			}

			bob.await("the job is answered", func() bool { return len(w.openRequests()) == 0 })
			t.Logf("answered %v after the reset", time.Since(reset).Round(time.Second))
			bob.awaitMail("note:meanwhile")
			bob.await("it is idle", func() bool { return w.agent("bob").Activity == mesh.Idle })
		})
	}
}
