package mesh

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("simulation.seed", 1, "the seed of the first simulation")
	seeds     = flag.Uint64("simulation.runs", 6, "how many simulations to run")
)

const (
	// troubledFor is how long a simulation has mishaps and new work. Its requests then have calmFor to end.
	troubledFor = 5 * time.Minute
	calmFor     = 15 * time.Minute
)

// TestSimulation plays a team at random, with kills and failed writes between any two steps, and with
// sleeps, reboots, pauses, stops and renames. The agents are in simulation_cli_test.go, the checks of mail
// in simulation_truth_test.go, limits and interrupts in simulation_limits_test.go, and the checks of when the person is called in simulation_calls_test.go.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			for s.steady < troubledFor {
				s.playSecond()
			}
			s.isCalm = true
			for s.steady < troubledFor+calmFor && (s.steady%(10*time.Second) >= time.Second || s.unendedRequest() != "") {
				s.playSecond()
			}
			if request := s.unendedRequest(); request != "" {
				s.fail("%s has had neither an answer nor a notice", request)
			}
			s.checkEveryStopCalls()
			s.checkNothingIsLost()
		})
	}
}

var simulatedNames = []string{"ann", "bob", "cy", "dan", "eve"}

type simulation struct {
	*world
	seed   uint64
	random *rand.Rand
	clis   []*simulatedCLI
	isCalm bool
	truth
	calls
	// story is printed if the simulation fails.
	story []string
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{world: newWorld(t), seed: seed, random: rand.New(rand.NewPCG(seed, 0)), truth: newTruth(), calls: newCalls()}
	s.wakesPerHour = pickOne(s, 0, 8, 60)
	s.onNotice = s.checkNotice
	s.onAlert = s.checkAlert
	s.onDebug = func(name, text string) {
		s.note("%s: %s", name, text)
		s.noteStall(name, text)
	}
	for _, name := range simulatedNames[:3] {
		s.startCLI(name, false)
	}
	return s
}

func pickOne[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// oneIn is true that seldom.
func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *simulation) note(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf("%9v ", s.steady)+fmt.Sprintf(format, args...))
}

func (s *simulation) fail(format string, args ...any) {
	s.Helper()
	s.Log(strings.Join(s.story[max(0, len(s.story)-150):], "\n"))
	s.Fatalf("at %v: %s\nTo repeat this: go test ./mesh -run Simulation -simulation.seed %d -simulation.runs 1", s.steady, fmt.Sprintf(format, args...), s.seed)
}

// playSecond has every process tick and every CLI take a step. A slow effect ends between any two of those.
func (s *simulation) playSecond() {
	ticking := s.nextSecond()
	s.observe()
	s.random.Shuffle(len(ticking), func(i, j int) { ticking[i], ticking[j] = ticking[j], ticking[i] })
	for _, p := range ticking {
		if p.session == nil && p.beforeWrite == nil {
			s.troubleWrites(p)
		}
		s.ticking = p
		p.tick()
		s.ticking = nil
		s.finishSomeSlow()
	}
	s.hasJustWoken = false
	s.checkRoster()
	s.clis = slices.DeleteFunc(s.clis, func(c *simulatedCLI) bool { return c.isDead })
	for _, c := range slices.Clone(s.clis) {
		s.instant()
		c.act()
		s.finishSomeSlow()
	}
	s.finishSlow()
	s.instant()
	s.interfere()
	s.finishSlow()
	s.checkWakes()
	for _, c := range s.clis {
		if !c.isDead && c.name() != "" {
			c.checkGoesOn()
		}
	}
}

func (s *simulation) finishSomeSlow() {
	for len(s.slow) > 0 && s.oneIn(2) {
		s.runSlow(s.random.IntN(len(s.slow)))
	}
}

// interfere does at most one thing from outside the agents.
func (s *simulation) interfere() {
	name := pickOne(s, simulatedNames...)
	if s.isCalm {
		s.lookInOn(pickOne(s, name, Human))
		return
	}
	c := s.cliOf(name)
	switch roll := s.random.IntN(100); {
	case roll < 8:
		s.command(Human, func(p *process) { s.send(p, Draft{To: s.address(), ExpectReply: !s.oneIn(3), Due: s.someDue()}) })
	case roll < 14:
		s.lookInOn(pickOne(s, name, Human))
	case roll < 16:
		s.setPaused(pickOne(s, name, name, ""), true)
	case roll < 19:
		s.setPaused(pickOne(s, name, ""), false)
	case roll < 20 && s.oneIn(3):
		s.sleep(pickOne(s, 40*time.Second, 20*time.Minute, 8*time.Hour))
	case roll < 20 && s.oneIn(3):
		s.killKeeperOrReboot()
	case roll < 21 && c == nil:
		s.startNothing(name)
	case roll < 27 && (c == nil || s.oneIn(10)):
		s.startCLI(name, c != nil)
	case c == nil:
	case roll < 28 && s.oneIn(2):
		s.stop(name, c)
	case roll < 28:
		s.note("%s quits", name)
		c.quit()
	case roll < 29:
		s.note("%s is killed", name)
		c.kill()
	case roll < 31:
		c.rename(pickOne(s, simulatedNames...))
	case roll < 32:
		c.interrupt()
	}
}

// troubleWrites lets any write of a process fail, or be its last moment.
func (s *simulation) troubleWrites(p *process) {
	p.beforeWrite = func() error {
		switch {
		case s.isCalm:
		case s.oneIn(300):
			s.note("%s is killed before a write", p.label())
			p.kill()
		case s.oneIn(40):
			s.note("a write of %s fails", p.label())
			s.failedAt[p] = s.steady
			return errors.New("the disk is full")
		}
		return nil
	}
}

func (p *process) label() string {
	if p.owner != nil {
		return p.owner.name
	}
	if p.session == nil {
		return "the keeper"
	}
	return "a command"
}

func (s *simulation) command(name string, run func(*process)) {
	p := s.startCommand(name)
	s.troubleWrites(p)
	run(p)
	p.TendWatch()
	p.Close()
}

// lookInOn is `earshot messages`, for a name that no session has.
func (s *simulation) lookInOn(name string) {
	if s.cliOf(name) != nil {
		return
	}
	s.command(name, func(p *process) {
		if batch, err := p.session.Fetch(s.Context(), Want{Peek: name != Human}); err == nil {
			s.handOver(p, name, batch)
		}
	})
}

func (s *simulation) address() string {
	if s.oneIn(5) {
		return pickOne(s, simulatedNames...) + "," + pickOne(s, simulatedNames...)
	}
	return pickOne(s, simulatedNames...)
}

func (s *simulation) setPaused(name string, paused bool) {
	change := s.folder.Resume
	if paused {
		change = s.folder.Pause
	}
	if change(name) == nil {
		s.note("paused %q: %v", name, paused)
		s.notePause(name, paused)
	}
}

func (s *simulation) sleep(span time.Duration) {
	s.note("the machine sleeps for %v", span)
	s.slept += span
	s.hasJustWoken = true
	s.wokeAt = s.steady
}
