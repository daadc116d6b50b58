package claude

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"earshot/cmd/internal/control"
	"earshot/cmd/internal/host"
)

// A session is a Claude Code on virtual time.
type session struct {
	t       *testing.T
	dialogs dialogs

	mu     sync.Mutex
	record sessionRecord
}

func play(t *testing.T, story func(*testing.T, *session)) {
	synctest.Test(t, func(t *testing.T) {
		s := &session{t: t}
		s.dialogs.readRecord = func() sessionRecord {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.record
		}
		story(t, s)
	})
}

// enter changes the status now, and the record after a lag.
func (s *session) enter(status string, lag time.Duration) {
	record := sessionRecord{Status: status, StatusSince: time.Now().UnixMilli()}
	time.AfterFunc(lag, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.record = record
	})
	synctest.Wait()
}

// hook begins a PermissionRequest hook.
func (s *session) hook(subagent string) <-chan host.Answer {
	output := make(chan host.Answer, 1)
	hold := s.dialogs.holder(host.Client{Open: s.t.Context(), NoteSubagentDialog: func(string, bool) {}})
	go func() {
		output <- hold(s.t.Context(), host.Event{Tool: "Bash", Input: `{"command":"make"}`, Subagent: subagent})
	}()
	synctest.Wait()
	return output
}

func (s *session) expectOneOpen() control.Open {
	s.t.Helper()
	time.Sleep(time.Second)
	open, _ := s.dialogs.list(s.t.Context())
	if len(open) != 1 {
		s.t.Fatalf("%d dialogs are open, want 1", len(open))
	}
	return open[0]
}

func TestAHookWhoseDialogDoesNotAppearIsReleased(t *testing.T) {
	play(t, func(t *testing.T, s *session) {
		s.enter("busy", 0)
		began := time.Now()
		if answer := <-s.hook(""); answer != (host.Answer{}) || time.Since(began) > showPatience {
			t.Errorf("got %+v after %v", answer, time.Since(began))
		}
	})
}

func TestASubagentsHookIsNotHeld(t *testing.T) {
	play(t, func(t *testing.T, s *session) {
		if len(s.hook("a1")) == 0 {
			t.Error("it is held")
		}
		s.enter("waiting", 0)
		if s.expectOneOpen().Unanswerable == "" {
			t.Error("its dialog counts as answerable")
		}
	})
}

func TestADialogIsTiedToItsOwnWaitThoughTheRecordLags(t *testing.T) {
	play(t, func(t *testing.T, s *session) {
		s.enter("waiting", 0)
		first := s.hook("")
		s.expectOneOpen()
		s.enter("waiting", 100*time.Millisecond)
		second := s.hook("")
		s.expectOneOpen()
		if len(first) != 1 || len(second) != 0 {
			t.Errorf("the first hook has %d outputs, and the second %d", len(first), len(second))
		}
	})
}

func TestARefusalJustAfterAYesInTheTerminalIsNoSuccess(t *testing.T) {
	play(t, func(t *testing.T, s *session) {
		s.enter("waiting", 0)
		s.hook("")
		dialog := s.expectOneOpen()
		s.enter("busy", 60*time.Millisecond)
		time.Sleep(10 * time.Millisecond)
		if err := dialog.Answer(t.Context(), control.Answer{Decision: control.Refuse}); !errors.Is(err, control.ErrGone) {
			t.Errorf("got %v", err)
		}
	})
}

func TestARecordThatIsBeingWrittenClosesNoDialog(t *testing.T) {
	play(t, func(_ *testing.T, s *session) {
		s.enter("waiting", 0)
		s.hook("")
		s.enter("", 0)
		s.expectOneOpen()
	})
}
