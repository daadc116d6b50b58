//go:build unix

// Package soak has real processes send and fetch while they are killed and
// suspended, and holds what their clients saw against docs/guarantees.md.
//
// Each agent's name has two servers, one of which waits to take over. One more
// mailbox is read by commands that race each other, and starts with a large backlog.
package soak

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"earshot/cmd/internal/report"
	"earshot/cmd/internal/testenv"
	"earshot/mesh"
)

var seed = flag.Uint64("seed", 1, "decides the messages and the attacks; the system decides the timing")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestShortSoak(t *testing.T) {
	run(t, testenv.Binary, plan{messages: 600, attacks: 30, backlog: 3000}).mustBeClean(t)
}

const (
	racedName = "raced"
	// staleAfter is when a suspended process loses its locks.
	staleAfter = 5 * time.Second
)

var (
	agents     = []string{"ann", "bob", "cyril", "dorothy"}
	recipients = append([]string{racedName}, agents...)
)

type plan struct {
	messages, attacks int
	// longStops says that every 50th attack is a suspension that outlasts staleAfter.
	longStops bool
	// backlog is how many messages the raced mailbox holds at the start. The first agent's holds a tenth of that.
	backlog int
	// requests adds an asker and its workers, and a wait at the end for the last notices.
	requests bool
}

type soak struct {
	plan
	env    *testenv.Env
	binary string
	start  time.Time
	// due asks for an attack, and over closes when enough has been sent.
	due, over chan struct{}

	mu sync.Mutex
	history
	numbers             map[string]int
	victims             []*os.Process
	suspended           map[*os.Process]time.Duration
	sent                int
	kills, stops, tears int

	jobs []*job
	// heard holds the asker's mail by the id that it replies to, and todo each worker's unanswered jobs.
	heard map[string][]mesh.Message
	todo  map[string][]string
}

func (v *verdict) mustBeClean(t *testing.T) {
	if len(v.breaches) > 0 {
		t.Errorf("with -seed %d:\n%v", *seed, v)
	}
}

func run(t *testing.T, binary string, p plan) *verdict {
	s := &soak{
		plan: p, env: testenv.New(t), binary: binary, start: time.Now(),
		due: make(chan struct{}, p.attacks), over: make(chan struct{}),
		history: history{sends: map[key]*send{}}, numbers: map[string]int{}, suspended: map[*os.Process]time.Duration{},
		heard: map[string][]mesh.Message{}, todo: map[string][]string{},
	}
	s.leaveBacklog(racedName, p.backlog)
	s.leaveBacklog(agents[0], p.backlog/10)
	var actors sync.WaitGroup
	repeat := func(life func()) {
		actors.Go(func() {
			for !s.isOver() {
				life()
			}
		})
	}
	for range 2 {
		for _, name := range agents {
			repeat(func() { s.serve(name) })
		}
		repeat(func() { s.fetchByCommand(racedName, "--wait", "0.5") })
	}
	if p.requests {
		repeat(func() { s.live(asker, s.ask) })
		for _, name := range workers {
			repeat(func() { s.live(name, func(call agentCall) bool { return s.work(name, call) }) })
		}
	}
	s.attack()
	actors.Wait()
	for _, name := range slices.Concat(recipients, recipients) { // the second round must find nothing
		s.fetchByCommand(name)
	}

	v := check(s.history)
	if p.requests {
		v.checkJobs(s.jobs, s.settleJobs(t))
	}
	t.Logf("%d messages, %d results with mail, %d kills, %d suspensions and %d torn writes in %v: %d repeats followed a crash",
		s.sent, len(s.fetches), s.kills, s.stops, s.tears, s.now().Round(time.Second), v.explained)
	return v
}

func (s *soak) now() time.Duration { return time.Since(s.start) }

func (s *soak) isOver() bool {
	select {
	case <-s.over:
		return true
	default:
		return false
	}
}

func (s *soak) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *soak) complain(format string, args ...any) {
	s.locked(func() { s.errors = append(s.errors, fmt.Sprintf(format, args...)) })
}

// expose offers a process to the attacks until the returned function is called.
func (s *soak) expose(p *os.Process) (withdraw func()) {
	s.locked(func() { s.victims = append(s.victims, p) })
	return sync.OnceFunc(func() {
		s.locked(func() { s.victims = slices.DeleteFunc(s.victims, func(other *os.Process) bool { return other == p }) })
	})
}

// attack returns when the soak is over.
func (s *soak) attack() {
	defer close(s.over)
	random := rand.New(rand.NewPCG(*seed, 0))
	for n := 1; n <= s.attacks; n++ {
		select {
		case <-s.due:
		case <-time.After(2 * time.Minute):
			s.complain("nothing gets sent")
			return
		}
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		pick, pause := random.Int(), time.Duration(random.IntN(200))*time.Millisecond
		if s.longStops && n%50 == 0 {
			pause += staleAfter + time.Second
		}
		if pause < staleAfter && random.IntN(3) > 0 {
			s.signal(pick, syscall.SIGKILL)
			s.kills++
		} else {
			victim := s.signal(pick, syscall.SIGSTOP)
			s.locked(func() { s.suspended[victim] += pause })
			time.AfterFunc(pause, func() { _ = victim.Signal(syscall.SIGCONT) })
			s.stops++
		}
		if n%10 == 5 {
			s.tear(recipients[random.IntN(len(recipients))])
		}
	}
}

func (s *soak) signal(pick int, signal syscall.Signal) (victim *os.Process) {
	for ; victim == nil || victim.Signal(signal) != nil; time.Sleep(time.Millisecond) {
		s.locked(func() {
			if len(s.victims) > 0 {
				victim = s.victims[pick%len(s.victims)]
			}
		})
	}
	return victim
}

// tear has a send stop in the middle of its write, which a kill seldom manages.
func (s *soak) tear(name string) {
	info, err := os.Stat(s.env.Log(name))
	if err != nil {
		return
	}
	k, attempt := s.next(tearer, name)
	blocks := strconv.FormatInt((info.Size()+tornLength/4)/512, 10)
	command := s.env.Program("/bin/sh", "-c", `ulimit -f "$0" && exec "$@"`, blocks, s.binary, "send", name, "--as", tearer, "--json")
	command.Stdin = strings.NewReader(textOf(k))
	var result testenv.Result
	if out, err := command.Output(); err != nil || json.Unmarshal(out, &result) != nil {
		s.tears++
	}
	s.locked(func() { attempt.id = result.ID })
}

const (
	tearer     = "tearer"
	tornLength = 200_000
)

func randomFor(k key) *rand.Rand {
	return rand.New(rand.NewPCG(*seed+crc64.Checksum([]byte(k.from), crc64.MakeTable(crc64.ISO)), uint64(k.number)))
}

// textOf is mostly short, but at times spans many pages of the file.
func textOf(k key) string {
	random := randomFor(k)
	length := random.IntN(200)
	if k.from == tearer {
		length = tornLength
	} else if random.IntN(100) == 0 {
		length = random.IntN(60_000)
	}
	words := fmt.Sprintf("%x \"é\"\n", random.Uint64())
	return fmt.Sprintf("%d %s", k.number, strings.Repeat(words, length/len(words)))
}

// next records a sender's next message, to the given names or else to one or two of its seed's choosing.
func (s *soak) next(from string, to ...string) (key, *send) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbers[from]++
	k := key{from, s.numbers[from]}
	if to == nil {
		random := randomFor(k)
		for _, i := range random.Perm(len(recipients))[:1+random.IntN(10)/9] {
			to = append(to, recipients[i])
		}
	}
	s.sends[k] = &send{to: to}
	return k, s.sends[k]
}

func (s *soak) record(name string, began time.Duration, result testenv.Result) *fetch {
	f := &fetch{name: name, began: began, ended: s.now()}
	for _, m := range result.Messages {
		d := delivery{key: key{from: m.From}, id: m.ID}
		number, _, _ := strings.Cut(m.Text, " ")
		d.number, _ = strconv.Atoi(number)
		text := textOf(d.key)
		d.whole = m.Text == text || m.Truncated && m.NextOffset == len(m.Text) && strings.HasPrefix(text, m.Text)
		f.mail = append(f.mail, d)
	}
	if len(f.mail) > 0 {
		s.locked(func() { s.fetches = append(s.fetches, f) })
	}
	return f
}

// serve is the life of one server: it joins once the name is free, then sends and fetches.
func (s *soak) serve(name string) {
	server := s.env.Start(testenv.Peer{Protocol: testenv.Stateless}, s.env.Program(s.binary, "mcp"))
	withdraw := s.expose(server.Cmd.Process)
	held, last := &tenure{name: name}, new(fetch)
	defer func() {
		withdraw()
		server.Close()
		last.settled = last.settled || server.Cmd.ProcessState.Success()
		s.checkExit(server.Cmd.ProcessState)
	}()
	call := func(tool string, args testenv.Args) (result testenv.Result, alive bool) {
		began := s.now()
		response, alive := server.Begin(tool, args).Answer()
		if !alive {
			return result, false
		}
		result, err := response.ToolResult()
		if err != nil || result.IsError && (tool != "join" || !strings.Contains(result.Text, "is held")) {
			s.complain("%s's %s: %v %s", name, tool, err, result.Text)
		}
		last.settled, held.until = true, began
		last = s.record(name, began, result)
		return result, true
	}

	result, alive := call("join", testenv.Args{"name": name})
	for alive && result.IsError && !s.isOver() {
		time.Sleep(200 * time.Millisecond)
		result, alive = call("join", testenv.Args{"name": name})
	}
	if !alive || result.IsError {
		return
	}
	held.from = s.now()
	s.locked(func() { s.tenures = append(s.tenures, held) })

	for turn := 1; alive && !s.isOver(); turn++ {
		if result.Remaining > 0 && turn%2 == 0 || turn%20 == 0 {
			result, alive = call("messages", testenv.Args{"wait": 0.005, "limit": turn % 7})
			continue
		}
		k, attempt := s.next(name)
		result, alive = call("send", testenv.Args{"to": attempt.to, "text": textOf(k), "create": true})
		if slices.ContainsFunc(result.Recipients, func(r mesh.Recipient) bool { return r.Status == mesh.Failed }) {
			s.complain("%s's send: %s", name, result.Text)
		} else if result.ID != "" {
			s.succeed(attempt, result.ID)
		}
	}
}

func (s *soak) succeed(attempt *send, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	attempt.id = id
	s.sent++
	if s.sent <= s.messages && s.sent%(s.messages/s.attacks) == 0 {
		s.due <- struct{}{}
	}
}

func (s *soak) fetchByCommand(name string, flags ...string) {
	command := s.env.Program(s.binary, append([]string{"messages", "--json", "--as", name}, flags...)...)
	var out bytes.Buffer
	command.Stdout = &out
	began := s.now()
	if err := command.Start(); err != nil {
		s.complain("%v", err)
		return
	}
	withdraw := s.expose(command.Process)
	_ = command.Wait()
	withdraw()
	f := s.record(name, began, printedMail(out.Bytes()))
	f.settled = command.ProcessState.Success() && !s.wasStalled(command.Process)
	if timedOut := command.ProcessState.ExitCode() == 3; !timedOut {
		s.checkExit(command.ProcessState)
	}
	if len(flags) > 0 {
		// Both commands start on the same beat, so that they really race.
		const beat = 200 * time.Millisecond
		time.Sleep(beat - s.now()%beat)
	}
}

// wasStalled reports whether a process was suspended for long enough to lose a lock. Being slow is no such excuse.
func (s *soak) wasStalled(p *os.Process) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.suspended[p] >= staleAfter
}

// printedMail reads the whole messages in a command's output, which a kill may have cut off.
func printedMail(output []byte) (result testenv.Result) {
	decoder := json.NewDecoder(bytes.NewReader(output))
	for range len([]string{"{", "messages", "["}) {
		_, _ = decoder.Token() // an error shows again below
	}
	for decoder.More() {
		var message report.Message
		if decoder.Decode(&message) != nil {
			break
		}
		result.Messages = append(result.Messages, message)
	}
	return result
}

func (s *soak) checkExit(ended *os.ProcessState) {
	if !ended.Success() && ended.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		s.complain("a process ended by itself: %v", ended)
	}
}
