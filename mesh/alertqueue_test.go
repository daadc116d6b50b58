package mesh

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"earshot/mesh/internal/watchdog"
)

// A phone gets a folder's alerts as the notify program would, with a watch that runs while it is wanted.
type phone struct {
	stage
	began  time.Time
	isDown atomic.Bool
	// dies has the process that raises the next alert killed before it queues that, and diesLater before it delivers.
	dies, diesLater atomic.Bool
	slept           atomic.Int64
	keepers         atomic.Int32
	work            sync.WaitGroup

	mu   sync.Mutex
	rung []string
}

func withPhone(t *testing.T, play func(*phone)) {
	p := new(phone)
	options := Options{BeforeAlert: p.expect, OnAlert: p.raise, Watch: &WatchStarter{Start: p.startWatch, Rank: func(int) int { return 0 }}}
	options.Now = func() time.Time { return time.Now().Add(time.Duration(p.slept.Load())) }
	onStage(t, options, func(st stage) {
		p.stage = st
		p.began = st.now()
		st.Cleanup(p.work.Wait)
		play(p)
	})
}

func (p *phone) expect(alert Alert) {
	if err := p.ExpectAlert(alert); err != nil {
		p.Error(err)
	}
}

func (p *phone) raise(alert Alert) {
	if p.dies.Swap(false) {
		return
	}
	isDue, err := p.QueueAlert(alert, AlertPace{})
	if err != nil {
		p.Error(err)
	}
	if isDue && !p.diesLater.Swap(false) {
		p.work.Go(p.deliver)
	}
}

func (p *phone) startWatch() {
	tend := func(isSettling bool) bool {
		isDue, isPending := p.TendAlerts(AlertPace{})
		if isDue && !isSettling {
			p.work.Go(p.deliver)
		}
		return isPending
	}
	p.keepers.Add(1)
	p.work.Go(func() {
		defer p.keepers.Add(-1)
		_ = p.KeepWatch(p.Context(), tend)
	})
}

func (p *phone) deliver() {
	_ = p.DeliverAlerts(AlertPace{}, func(alert Alert) error {
		if p.isDown.Load() {
			return errors.New("no network")
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rung = append(p.rung, fmt.Sprintf("%.0fm %s %s", p.now().Sub(p.began).Minutes(), alert.Kind, alert.Text))
		return nil
	})
}

// after lets time pass, and checks the start of each alert that has come.
func (p *phone) after(span time.Duration, want ...string) {
	p.Helper()
	time.Sleep(span)
	rung := p.takeRung()
	if !slices.EqualFunc(rung, want, strings.HasPrefix) {
		p.Fatalf("got %q, want %q", rung, want)
	}
}

func (p *phone) takeRung() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	rung := p.rung
	p.rung = nil
	return rung
}

func (p *phone) restsSoon() {
	p.Helper()
	p.after(4 * watchdog.StepEvery)
	if p.keepers.Load() > 0 {
		p.Error("the watch goes on")
	}
}

func TestAQuestionIsRepeatedUntilItIsAnswered(t *testing.T) {
	withPhone(t, func(p *phone) {
		question := p.ask(p.guest("ann"), Human, "drop it?", "")
		p.after(time.Minute, "0m message drop it?")
		p.read(p.Person())
		p.after(15*time.Minute, "15m message drop it?")
		p.send(p.Person(), Draft{Text: "no", ReplyTo: question})
		p.restsSoon()
	})
}

func TestADialogIsRepeatedOnlyWhileTheSameOneIsOpen(t *testing.T) {
	withPhone(t, func(p *phone) {
		bob := p.worker("bob")
		bob.Observe(Sign{Kind: DialogOpened, ID: "1"})
		p.after(time.Minute, "")
		bob.Observe(Sign{Kind: DialogClosed, ID: "1"})
		bob.Observe(Sign{Kind: DialogOpened, ID: "2"})
		p.after(16*time.Minute, "", "17m blocked bob is blocked")
		bob.Observe(Sign{Kind: DialogClosed, ID: "2"})
		p.restsSoon()
	})
}

func TestAStallIsRepeatedWithNobodyRunningUntilItIsDismissed(t *testing.T) {
	withPhone(t, func(p *phone) {
		lead, bob := p.worker("lead"), p.worker("bob")
		job := p.request(lead.Session, "bob")
		bob.takeJob()
		lead.Close()
		bob.Close()
		p.after(18*time.Minute, "1m stalled lead waits for bob", "16m stalled lead waits for bob")
		p.ok(p.Dismiss(job))
		p.after(time.Minute)
		if p.HasAlerts() {
			p.Error("it is still to be repeated")
		}
	})
}

func TestAFailedAlertIsTriedAgainOnlyWhileItsMailWaitsAndNeverOutlivesARedaction(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.isDown.Store(true)
		ids := p.say(p.guest("ann"), Human, "seen", "hunter2")
		p.after(2 * time.Minute)
		if queue, _ := os.ReadFile(filepath.Join(p.dir, "alerts.json")); strings.Contains(string(queue), "hunter2") || p.AlertStatus().Failure != "no network" {
			p.Errorf("the queue is %s", queue)
		}
		p.ok(errorOf(p.Person().Ack(ids[:1])))
		p.ok(errorOf(p.Redact(ids[1:])))
		p.isDown.Store(false)
		time.Sleep(10 * time.Minute)
		if rung := p.takeRung(); len(rung) != 1 || !strings.HasSuffix(rung[0], "message [redacted]") || p.AlertStatus().Failure != "" {
			p.Errorf("got %q", rung)
		}
	})
}

func TestAfterASleepRepeatsAndNewStallsWaitAMinuteAndMakeOneAlert(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.ask(p.guest("ann"), Human, "first?", "")
		p.after(3*time.Minute, "0m message first?")
		p.ask(p.guest("cy"), Human, "second?", "")
		p.after(time.Second, "3m message second?")
		p.request(p.guest("lead"), "bob")
		p.after(10 * time.Second)
		p.slept.Store(int64(8 * time.Hour))
		p.after(55 * time.Second)
		p.after(5*time.Minute, "484m stalled [earshot] 3 alerts in one. The most urgent: lead waits for bob")
	})
}

func TestAnAlertOutlivesTheProcessThatRaisesIt(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.diesLater.Store(true)
		p.say(p.guest("ann"), Human, "queued")
		p.after(time.Minute, "0m message queued")
		p.dies.Store(true)
		p.say(p.guest("ann"), Human, "only stored")
		p.after(time.Minute, "1m message only stored")
		p.expect(Alert{Kind: AlertMessage, From: "ann", ID: "NEVERSTORED"})
		p.after(time.Minute)
		p.restsSoon()
	})
}

func TestANoticeAndAStallOutliveTheKeeperThatRaisesThem(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.dies.Store(true)
		p.request(p.Person(), "bob")
		p.after(2*time.Minute, "1m message [earshot] bob has not answered")
		p.dies.Store(true)
		p.request(p.guest("lead"), "cy")
		p.after(2*time.Minute, "3m stalled lead waits for cy")
	})
}

func TestADialogsAlertOutlivesASleep(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.isDown.Store(true)
		p.worker("bob").Observe(Sign{Kind: DialogOpened, ID: "1"})
		p.after(time.Minute + time.Second/2)
		p.slept.Store(int64(time.Hour))
		p.TendAlerts(AlertPace{}) // before bob's first heartbeat
		p.isDown.Store(false)
		p.after(2*time.Minute, "62m blocked bob is blocked")
	})
}

func TestAForgedAlertGivesTheNotifyProgramNoFieldButWords(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.raise(Alert{Kind: AlertBlocked, From: "$(reboot)"})
		p.raise(Alert{Kind: AlertStalled, From: "ann", ID: "`reboot`"})
		p.raise(Alert{Kind: "x; reboot", From: "ann"})
		p.restsSoon()
	})
}

func TestTheQueueOutlivesAWriteThatFails(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.ask(p.guest("ann"), Human, "drop it?", "")
		p.after(time.Minute, "0m message drop it?")
		draft := filepath.Join(p.dir, "alerts.json.new")
		p.ok(os.Mkdir(draft, 0o700))
		if _, err := p.QueueAlert(Alert{Kind: AlertBlocked, From: "bob"}, AlertPace{}); err == nil {
			p.Error("the queue was written in place")
		}
		p.ok(os.Remove(draft))
		p.after(15*time.Minute, "15m message drop it?")
	})
}

func TestTheNoticesAfterASleepAreNotToldAgainOneByOne(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.request(p.Person(), "bob")
		p.request(p.Person(), "cy")
		p.after(10 * time.Second)
		p.slept.Store(int64(time.Hour))
		p.after(5*time.Minute, "61m message bob has not answered")
	})
}

func TestANoticeAboutThePersonsJobIsRepeatedUntilWorkGoesOn(t *testing.T) {
	withPhone(t, func(p *phone) {
		p.ask(p.Person(), "bob", "job", "")
		p.after(2*time.Minute, "1m message [earshot] bob has not answered")
		p.after(15*time.Minute, "16m message [earshot] bob has not answered")
		p.worker("bob").Observe(Sign{Kind: DialogClosed})
		p.after(time.Minute)
		if p.HasAlerts() {
			p.Error("it is still to be repeated")
		}
	})
}

func TestALimitsAlertOutlivesATurnThatMeetsTheLimitAgain(t *testing.T) {
	withPhone(t, func(p *phone) {
		atLimit := Sign{Kind: TurnFailed, Failure: Failure{Kind: LimitReached}}
		bob := p.worker("bob")
		p.request(p.guest("lead"), "bob")
		bob.takeJob()
		p.isDown.Store(true)
		bob.Observe(atLimit)
		p.after(time.Minute)
		bob.Observe(Sign{Kind: OtherwisePrompted})
		p.after(time.Minute)
		bob.Observe(atLimit)
		p.isDown.Store(false)
		time.Sleep(3 * time.Minute)
		if rung := p.takeRung(); len(rung) != 1 || !strings.Contains(rung[0], "limited bob has reached") {
			p.Errorf("got %q", rung)
		}
	})
}
