package mesh

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"earshot/mesh/internal/mailbox"
	"earshot/mesh/mail"
)

var update = flag.Bool("update", false, "write what happens into the scenarios, in place of what they expect")

// TestScenarios plays the text files that testdata/scenarios/README.md describes.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/scenarios/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(content), "\r", "")), "\n")
			got := playScenarios(t, want)
			if *update {
				if err := os.WriteFile(file, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			got, want = append(got, "(the end)"), append(want, "(the end)")
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("%s:%d:\nwant %s\ngot  %s", file, i+1, want[i], got[i])
				}
			}
		})
	}
}

// playScenarios returns the lines that are no outcomes, each followed by its outcomes.
func playScenarios(t *testing.T, lines []string) (transcript []string) {
	var s *scenario
	for _, line := range lines {
		if strings.HasPrefix(line, ">") {
			continue
		}
		transcript = append(transcript, line)
		switch {
		case strings.HasPrefix(line, "=="):
			s = newScenario(t)
		case line == "" || strings.HasPrefix(line, "#"):
		case s == nil:
			t.Fatalf("begin with a line such as `== What the scenario shows`, and not with %q", line)
		default:
			transcript = append(transcript, s.play(line)...)
		}
	}
	return transcript
}

type scenario struct {
	*world
	actors map[string]*actor
	// ids has the messages in the order in which they were sent: m1, m2 and so on.
	ids []string
	// withdrawals has the id of each, and then its label.
	withdrawals []string
	outcomes    []string
}

// An actor is a session with a CLI that does only what the scenario says.
type actor struct {
	*process
	obstacle error
	screen   Activity
	failure  Failure
	inHand   *Batch
}

func newScenario(t *testing.T) *scenario {
	s := &scenario{world: newWorld(t), actors: map[string]*actor{}}
	s.onAlert = func(alert Alert) {
		s.timed("the person is alerted: %s", strings.Replace(alert.Text, stillOpenFor(Human), "", 1))
	}
	s.onNotice = func(asker string, notice Message) {
		text := strings.NewReplacer(mailbox.NoticePrefix+" ", "", stillOpenFor(asker), "", "\n\n", " ").Replace(notice.Text)
		s.ids = append(s.ids, notice.ID)
		s.timed("%s gets %s, the notice %s about %s: %s", asker, notice.ID, notice.Notice, notice.ReplyTo, text)
	}
	return s
}

func (s *scenario) tell(format string, args ...any) {
	text := strings.NewReplacer(s.withdrawals...).Replace(fmt.Sprintf(format, args...))
	for i, id := range s.ids {
		text = strings.ReplaceAll(text, id, fmt.Sprint("m", i+1))
	}
	s.outcomes = append(s.outcomes, strings.TrimSpace("> "+text))
}

func (s *scenario) timed(format string, args ...any) {
	s.tell("%v: %s", s.steady.Truncate(time.Second), fmt.Sprintf(format, args...))
}

// succeeded tells of an error.
func (s *scenario) succeeded(err error) bool {
	if err != nil {
		s.tell("error: %s", regexp.MustCompile(`pid \d+`).ReplaceAllString(err.Error(), "pid N"))
	}
	return err == nil
}

func (s *scenario) id(label string) string {
	n, _ := strconv.Atoi(strings.TrimPrefix(label, "m"))
	if n < 1 || n > len(s.ids) {
		s.Fatalf("there is no message %q", label)
	}
	return s.ids[n-1]
}

func (s *scenario) play(line string) []string {
	s.outcomes = nil
	command, text, _ := strings.Cut(line, ` "`)
	words := append(strings.Fields(command), "", "")
	s.instant()
	if !s.playAlone(words[0], words[1]) {
		s.playAs(words[0], words[1], words[2:], strings.TrimSuffix(text, `"`))
	}
	s.finishSlow()
	return s.outcomes
}

// playAlone plays a line that has no agent for its subject.
func (s *scenario) playAlone(verb, object string) bool {
	switch verb {
	case "wait":
		for range s.duration(object) / time.Second {
			for _, p := range s.nextSecond() {
				p.tick()
				s.finishSlow()
			}
		}
	case "sleep":
		s.slept += s.duration(object)
	case "pause":
		s.succeeded(s.folder.Pause(object))
	case "resume":
		s.succeeded(s.folder.Resume(object))
	case "interrupt":
		a := s.actors[object]
		wasWorking, err := a.session.Interrupt(s.Context(), func(context.Context) (bool, error) { return false, a.obstacle })
		s.succeeded(err)
		if wasWorking {
			s.tell("it was to go on")
		}
	case "run":
		_, err := s.folder.Register(Project{}, Request{Name: object})
		s.succeeded(err)
	case "budget":
		s.wakesPerHour, _ = strconv.Atoi(object)
	case "disk":
		s.isDiskFull = object == "full"
	case "debug":
		s.onDebug = func(name, text string) { s.timed("debug, %s: %s", name, text) }
	case "show":
		s.show(object)
	case "requests":
		open, err := s.folder.View().RequestsSince("", time.Time{})
		s.succeeded(err)
		for _, request := range open {
			s.tell("%s owes %s an answer to %s", request.To, request.From, request.ID)
		}
	default:
		return s.playWatch(verb, object)
	}
	return true
}

func (s *scenario) duration(text string) time.Duration {
	span, err := time.ParseDuration(text)
	if err != nil {
		s.Fatal(err)
	}
	return span
}

func (s *scenario) show(name string) {
	a, err := s.folder.View().Agent(name)
	s.succeeded(err)
	parts := []string{"offline", string(a.Activity), "", a.Held, a.WakeNote}
	if a.Online {
		parts[0] = "online"
	}
	if a.ActivityUnsure {
		parts[2] = "unsure"
	}
	if a.Activity == Limited {
		parts[2] = "since " + a.ActivitySince.Local().Format(time.TimeOnly)
	}
	if !a.LimitedUntil.IsZero() {
		parts[2] += " until " + a.LimitedUntil.Local().Format(time.TimeOnly)
	}
	s.tell("%s", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "))
}

var (
	scenarioSigns = map[string]SignKind{
		"started": SessionStarted, "typed": PersonPrompted, "prompted": OtherwisePrompted, "progress": Progressed,
		"dialog": DialogOpened, "dialog-closed": DialogClosed, "ended": TurnEnded, "failed": TurnFailed, "interrupted": TurnInterrupted,
		"task-began": BackgroundBegan, "task-ended": BackgroundEnded,
		"limit": TurnFailed, "signed-out": TurnFailed, "delayed": TurnDelayed,
	}
	scenarioFailures  = map[string]FailureKind{"limit": LimitReached, "signed-out": NotSignedIn}
	scenarioObstacles = map[string]error{
		"nothing": nil,
		"turn":    fmt.Errorf("in a turn: %w", ErrBusy),
		"draft":   fmt.Errorf("a draft: %w", ErrNeedsPerson),
		"no-way":  errors.ErrUnsupported,
		"failure": errors.New("the queue fails"),
	}
)

func (s *scenario) playAs(name, verb string, args []string, text string) {
	if verb == "joins" {
		s.join(name, args)
		return
	}
	a := s.actors[name]
	if a == nil || a.isDead {
		a = &actor{process: s.startCommand(strings.TrimPrefix(name, "$"))}
		s.actors[name] = a
	}
	switch verb {
	case "sends", "asks":
		s.send(a, Draft{To: args[0], Text: text, ExpectReply: verb == "asks"}, args[1:])
	case "fetches", "peeks", "takes":
		s.fetch(a, verb, args[0])
	case "hands-over", "puts-back":
		s.succeeded(a.inHand.Done(verb == "hands-over"))
	case "acks":
		s.succeeded(errorOf(a.session.Ack([]string{s.id(args[0])})))
		s.labelWithdrawalsOf(s.id(args[0]))
	case "reports":
		kind, known := scenarioSigns[args[0]]
		if !known {
			s.Fatalf("there is no sign %q", args[0])
		}
		failure := Failure{Kind: scenarioFailures[args[0]]}
		if ahead, err := time.ParseDuration(args[1]); err == nil {
			failure.Until = s.now().Add(ahead)
		}
		a.session.Observe(Sign{Kind: kind, ID: strings.TrimPrefix(args[1], "if-in-turn"), OnlyInTurn: args[1] == "if-in-turn", LastWords: text, Failure: failure})
	case "meets":
		s.allowOnly(slices.Collect(maps.Keys(scenarioObstacles)), args[0])
		a.obstacle = scenarioObstacles[args[0]]
	case "looks":
		a.screen = Activity(strings.TrimPrefix(args[0], "unknown"))
		a.failure = Failure{}
		if a.screen == Limited {
			a.screen = Idle
			a.failure.Kind = LimitReached
		}
	case "ends-a-tool-call":
		if hint := a.session.Hint(); hint != "" {
			s.tell("%s is shown: %s", name, shortBell(hint))
		}
	case "takes-a-queued-bell":
		s.tell("the bell is dropped: %v", a.session.BellIsStale())
	case "renames":
		s.succeeded(a.session.Join(Request{Name: args[0]}))
		s.actors[a.session.Name()] = a
	case "quits":
		a.quit()
	case "dies":
		a.kill()
	case "fails-write", "dies-at-write":
		a.failWrite(args[0], verb == "dies-at-write")
		return
	default:
		s.Fatalf("there is no verb %q: see testdata/scenarios/README.md", verb)
	}
	if a.owner == nil && verb != "takes" {
		a.TendWatch()
		a.isDead = true // a command is over
	}
}

// failWrite has the nth write from now fail.
func (a *actor) failWrite(nth string, dies bool) {
	left, _ := strconv.Atoi(nth)
	a.beforeWrite = func() error {
		left--
		if left != 0 {
			return nil
		}
		if dies {
			a.kill()
			return errKilled
		}
		return errDiskFull
	}
}

func (s *scenario) join(name string, traits []string) {
	known := []string{"", "with"}
	has := func(trait string) bool {
		known = append(known, trait)
		return slices.Contains(traits, trait)
	}
	a := &actor{process: s.startSession(Identity{})}
	route := Route{
		Name:           "test",
		Unconfirmed:    has("unconfirmed"),
		OnlyWhenIdle:   has("only-when-idle"),
		BetweenTurns:   has("between-turns"),
		IgnoresDialogs: has("ignores-dialogs"),
		Hooks: Hooks{
			StallsAfterInterrupt: has("stalls-after-interrupt"),
			ReportsEveryEnd:      has("reports-every-end"),
			HidesTurnStarts:      has("hides-turn-starts"),
			ProbeWhenIdle:        has("probe-when-idle"),
		},
	}
	if has("bell") {
		route.Ring = func(_ context.Context, bell string) error {
			if a.obstacle == nil {
				s.timed("%s is rung: %s", a.session.Name(), shortBell(bell))
			}
			return a.obstacle
		}
	}
	if has("check") {
		route.Check = func(context.Context) error { return a.obstacle }
	}
	if has("probe") {
		route.Probe = func(context.Context) Activity { return a.screen }
		route.LastFailure = func(context.Context) Failure { return a.failure }
	}
	a.session.SetRoute(route)
	if has("hooks") {
		a.session.Observe(Sign{Kind: SessionStarted})
	}
	if s.succeeded(a.session.Join(Request{Name: name, Force: has("force"), provisional: has("automatically")})) {
		s.actors[name] = a
	}
	s.allowOnly(known, traits...)
}

// allowOnly keeps a slip from making a scenario show something other than it says.
func (s *scenario) allowOnly(known []string, words ...string) {
	for _, word := range words {
		if !slices.Contains(known, word) {
			s.Fatalf("there is no word %q here: see testdata/scenarios/README.md", word)
		}
	}
}

// shortBell leaves out the words that every bell of its kind has.
func shortBell(bell string) string {
	news := regexp.MustCompile(`^\[earshot(?:, (.*?))?\] .*?: (.*\))`).FindStringSubmatch(bell)
	return strings.TrimSuffix(news[2]+", "+news[1], ", ")
}

func (s *scenario) send(a *actor, draft Draft, options []string) {
	for _, option := range options {
		draft.Quiet = draft.Quiet || option == "quietly"
		if label, found := strings.CutPrefix(option, "answering="); found {
			draft.ReplyTo = s.id(label)
		} else if span, found := strings.CutPrefix(option, "due="); found {
			draft.Due = s.duration(span)
		} else {
			s.allowOnly([]string{"", "quietly"}, option)
		}
	}
	receipt, err := a.session.Send(draft)
	// The id is read from the folder, since a send that fails may have left a message too.
	names, _ := s.folder.mail.Names()
	for _, name := range names {
		inbox, _ := s.folder.mail.Inbox(name)
		inbox.Close()
		for _, request := range inbox.Asked() {
			s.label(request.ID)
		}
		for _, r := range s.records(name) {
			if r.Notice == "" {
				s.label(r.ID)
			}
		}
	}
	if a.isDead || !s.succeeded(err) {
		return
	}
	for _, to := range receipt.Recipients {
		s.tell("%s for %s: %s", receipt.ID, to.Name, strings.TrimSuffix(string(to.Status)+". "+to.Why+to.Error, ". "))
	}
	for _, id := range receipt.Closed {
		s.tell("it closes %s", id)
	}
}

// labelWithdrawalsOf calls them w1 for m1, and so on.
func (s *scenario) labelWithdrawalsOf(request string) {
	names, _ := s.folder.mail.Names()
	for _, name := range names {
		for _, r := range s.records(name) {
			if r.Notice == mail.NoticeWithdrawn && r.ReplyTo == request {
				s.withdrawals = append(s.withdrawals, r.ID, fmt.Sprint("w", slices.Index(s.ids, request)+1))
			}
		}
	}
}

func (s *scenario) label(id string) {
	if !slices.Contains(s.ids, id) {
		s.ids = append(s.ids, id)
	}
}

func (s *scenario) fetch(a *actor, verb, limit string) {
	want := Want{Peek: verb == "peeks"}
	want.Limit, _ = strconv.Atoi(limit)
	batch, err := a.session.Fetch(s.Context(), want)
	if !s.succeeded(err) {
		return
	}
	got := []string{}
	for _, message := range batch.Messages {
		s.label(message.ID)
		got = append(got, strings.TrimSuffix(message.ID+" ("+message.Notice+")", " ()"))
	}
	for _, request := range a.session.Inherited() {
		got = append(got, request.ID+" (owed)")
	}
	a.session.SawInherited()
	a.session.NoteCall()
	if len(got) == 0 {
		got = []string{"nothing"}
	}
	s.tell("%s", strings.Join(got, ", "))
	a.inHand = batch
	if verb != "takes" {
		s.succeeded(batch.Done(true))
	}
}
