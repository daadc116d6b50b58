//go:build nats || full

package linked

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/cmd/internal/testenv"
	"earshot/mesh"
	"earshot/mesh/view"
)

func TestLinkCarriesAJobItsReplyAndTheReadTick(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	ann, bob := laptop.Agent("ann"), gpu.Agent("bob")
	listening := bob.Begin("messages", testenv.Args{"wait": 100})
	laptop.sees("bob@gpu", func(agent view.Agent) bool { return agent.Waiting })
	gpu.seesOnline("ann@laptop")

	asking := ann.Begin("send", testenv.Args{"to": "bob", "text": "train it", "wait": 100})
	job := listening.Result().Messages[0]
	if job.From != "ann@laptop" || job.Text != "train it" {
		t.Fatalf("bob got %+v", job)
	}
	reply := bob.Call("send", testenv.Args{"to": job.From, "text": "trained", "reply_to": job.ID})
	asked := asking.Result()
	if !slices.Equal(asked.Recipients, []mesh.Recipient{{Name: "bob@gpu", Status: mesh.WillWake}}) || asked.ID != job.ID ||
		!slices.Equal(asked.Replies, []string{reply.ID}) || asked.Messages[0].From != "bob@gpu" || asked.Messages[0].Thread != job.ID {
		t.Fatalf("ann got %s", asked.Text)
	}

	id := ann.Send("bob@gpu", "one more").ID
	laptop.owesNothing()
	unreadBy := func() []string { return laptop.JSON("history", "--id", id).History[0].UnreadBy }
	if got := unreadBy(); !slices.Equal(got, []string{"bob@gpu"}) {
		t.Errorf("delivered but not read, it is unread by %q", got)
	}
	awaitMail(t, bob, "one more")
	testenv.Eventually(t, "the read tick crosses", func() bool { return unreadBy() == nil })
	for _, machine := range []linkedMachine{laptop, gpu} {
		if history := machine.JSON("history"); len(history.History) != 3 {
			t.Errorf("the history is %s", history.Text)
		}
	}
}

func TestLinkCarriesListsGroupsAndEveryone(t *testing.T) {
	t.Parallel()
	server, laptop, gpu := linkTwo(t)
	build := linkMachine(t, server, "build")
	ann, bob, cy, otherBob := laptop.Agent("ann"), gpu.Agent("bob"), gpu.Agent("cy"), build.Agent("bob")
	cy.Call("join", testenv.Args{"name": "cy", "groups": []string{"ml"}, "about": "tunes models"})
	laptop.seesOnline("bob@gpu", "bob@build")
	laptop.sees("cy@gpu", func(agent view.Agent) bool { return agent.About == "tunes models" })

	ann.Refused("send", testenv.Args{"to": "bob", "text": "which?"}, "bob@build", "bob@gpu")
	ann.Refused("send", testenv.Args{"to": "bbo@gpu", "text": "typo"}, `did you mean "bob@gpu"`)
	ann.Refused("send", testenv.Args{"to": "bob@mars", "text": "where?"}, "no linked machine")
	ann.Send("*", "all")
	ann.Send("group:ml", "group")
	ann.Send("cy, bob@build", "list")
	awaitMail(t, bob, "all")
	awaitMail(t, cy, "all", "group", "list")
	awaitMail(t, otherBob, "all", "list")
	if history := gpu.JSON("history"); len(history.History) != 3 {
		t.Errorf("each message should show once, in %s", history.Text)
	}
	if sent := cy.Send("bob", "next door"); sent.Recipients[0].Name != "bob" {
		t.Errorf("a bare name is the local agent first, but went to %s", sent.Text)
	}
	if sent := cy.Send("human@laptop", "done"); sent.Recipients[0].Status != mesh.NextCall {
		t.Errorf("the person on another machine: %s", sent.Text)
	}
	expectTexts(t, laptop.Run("messages", "--as", "human", "--wait", "60"), "cy@gpu", "done")
}

func TestLinkRingsABellWithinItsBudget(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	e, heard := claudeInbox(t, gpu.With("EARSHOT_WAKES_PER_HOUR=1"))
	bob := e.Connect(testenv.Peer{Name: "claude-code", Protocol: testenv.Stateless}, e.Command("mcp"))
	bob.Call("join", testenv.Args{"name": "bob"})
	laptop.sees("bob@gpu", func(agent view.Agent) bool { return agent.Wake == "claude-inbox" })
	ann := laptop.Agent("ann")
	if sent := ann.Send("bob", "secret"); sent.Recipients[0].Status != mesh.WillWake {
		t.Errorf("the sender was told %s", sent.Text)
	}
	testenv.Eventually(t, "a bell rings", func() bool { return len(heard) > 0 })
	expectTexts(t, <-heard, "from ann on laptop")
	laptop.sees("bob@gpu", func(agent view.Agent) bool { return strings.Contains(agent.Held, "on gpu") })
	if sent := ann.Send("bob", "again"); sent.Recipients[0].Status != mesh.Held {
		t.Errorf("past the budget the sender was told %s", sent.Text)
	}
	expectTexts(t, laptop.Run("send", "bob", "--deliver", "and again"), "another machine")
}

func TestLinkCarriesPingsWithinARepository(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	putFile(t, filepath.Join(laptop.Home, ".git", "HEAD"), "")
	putFile(t, filepath.Join(gpu.Home, ".git", "HEAD"), "")
	putFile(t, filepath.Join(laptop.Home, ".git", "config"), "[remote \"origin\"]\nurl = git@example.com:acme/shop.git\n")
	putFile(t, filepath.Join(gpu.Home, ".git", "config"), "[remote \"origin\"]\nurl = https://example.com/acme/shop\n")
	laptop.Run("ping", "--as", "ann", "[API] orders page")
	putFile(t, filepath.Join(laptop.Home, ".git", "config"), "[remote \"origin\"]\nurl = git@example.com:rival/shop.git\n")
	laptop.Run("ping", "--as", "ann", "elsewhere")
	testenv.Eventually(t, "both pings cross", func() bool { return len(gpu.JSON("pings", "--all-projects").Pings) == 2 })
	if pings := gpu.JSON("pings"); len(pings.Pings) != 1 || pings.Pings[0].From != "ann@laptop" || pings.Pings[0].Tag != "API" {
		t.Errorf("the repository's pings are %s", pings.Text)
	}
	gpu.Run("ping", "back")
	testenv.Eventually(t, "a ping comes back", func() bool { return strings.Contains(laptop.Run("pings", "--all-projects"), "back") })
	if pings := laptop.JSON("pings", "--all-projects"); len(pings.Pings) != 3 {
		t.Errorf("pings were echoed: %s", pings.Text)
	}
}

func TestLinkCarriesAFullMiBThroughDefaultLimits(t *testing.T) {
	t.Parallel()
	_, laptop, gpu := linkTwo(t)
	gpu.Run("register", "bob")
	laptop.sees("bob@gpu", func(view.Agent) bool { return true })
	text := strings.Repeat("a \"café\"\nand on", mesh.MaxText/16)
	laptop.SendText("bob", text)
	if got := gpu.JSON("messages", "--as", "bob", "--wait", "100").Texts(); !slices.Equal(got, []string{text}) {
		t.Errorf("%d messages arrived, or not the same one", len(got))
	}
}

func TestLinkStoresAndForwards(t *testing.T) {
	t.Parallel()
	server, laptop, gpu := linkTwo(t)
	ann, bob := laptop.Agent("ann"), gpu.Agent("bob")
	laptop.seesOnline("bob@gpu")
	gpu.seesOnline("ann@laptop")
	if code := gpu.link.Interrupt(); code != 0 {
		t.Errorf("the link exited with %d", code)
	}
	laptop.sees("bob@gpu", func(agent view.Agent) bool { return !agent.Online && !agent.LastSeen.IsZero() })
	if gpu.JSON("agents").Agent("ann@laptop").Online {
		t.Error("a remote agent is online without a link")
	}
	ann.Send("bob", "1")
	server.Kill()
	testenv.Eventually(t, "the link notices", func() bool { return laptop.status().State == "connecting" })
	laptop.link.Kill()
	if sent := ann.Send("bob", "2"); sent.Recipients[0].Status != mesh.Offline {
		t.Errorf("the sender was told %s", sent.Text)
	}
	expectTexts(t, laptop.Run("check"), "stopped", "gpu is offline, and is owed 2")

	// Nothing but the logs survives, and the links start before the server does.
	for _, lost := range []string{server.Store, filepath.Join(laptop.Dir, "agents"), filepath.Join(gpu.Dir, "agents")} {
		testenv.Must(t, os.RemoveAll(lost))
	}
	laptop.link = laptop.Daemon(laptop.With("NATS_URL=" + server.Addr).Command("link"))
	testenv.Eventually(t, "the link says why it waits", func() bool { return strings.Contains(laptop.status().Problem, "cannot be reached") })
	server.Start()

	// The two machines are never linked at the same time.
	awaitStored(t, server, "earshot.default.gpu.laptop.*")
	laptop.link.Kill()
	gpu.link = gpu.Link(server.URL())
	awaitMail(t, bob, "1", "2")
	awaitStored(t, server, "earshot.default.laptop.gpu.notes")
	gpu.link.Kill()
	laptop.Link(server.URL())
	laptop.owesNothing()

	gpu.Link(server.URL())
	ann.Send("bob@gpu", "3")
	awaitMail(t, bob, "3")
}

func TestLinkIsOneToAFolderAndOneToAName(t *testing.T) {
	t.Parallel()
	server, laptop, _ := linkTwo(t)
	other := testenv.New(t)
	for mention, outcome := range map[string]testenv.Outcome{
		"already has a link": laptop.Try("link", server.URL(), "--machine", "second"),
		"--machine":          other.Try("link", server.URL(), "--machine", "Laptop"),
		"not a valid name":   other.Try("link", server.URL(), "--machine", "a.b"),
		"nats://host:4222":   other.Try("link"),
	} {
		expectTexts(t, outcome.Stderr, mention)
		if outcome.Code != 2 {
			t.Errorf("want a refusal, got %+v", outcome)
		}
	}
	if status := laptop.status(); status.State != "connected" || status.Machine != "laptop" {
		t.Errorf("the first link is now %+v", status)
	}
	other.Link(server.URL(), "--machine", "laptop", "--mesh", "another").Kill()
	laptop.link.Kill()
	other.Link(server.URL(), "--mesh", "default")
}

func TestLinkWaitsForItsFolderAndItsNameAtOnce(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).NATS("")
	laptop := linkMachine(t, server, "laptop")
	laptop.link.Kill()
	// The dead link is made one from another container. A last beat in the future leaves a slow machine time.
	bucket, err := jetStreamOf(t, server.URL()).KeyValue(t.Context(), "earshot-default")
	testenv.Must(t, err)
	_, err = bucket.PutString(t.Context(), "laptop", `{"link":"former"}`)
	testenv.Must(t, err)
	profile := filepath.Join(laptop.Dir, "agents", "_link.json")
	putFile(t, profile, fmt.Sprintf(`{"seen":%q,"owner":{"token":"former"}}`, time.Now().Add(10*time.Second).Format(time.RFC3339)))

	next := laptop.Daemon(laptop.Command("link", server.URL()))
	testenv.Eventually(t, "the link waits for its name", func() bool { return strings.Contains(next.Said(), "waiting up to") })
	expectTexts(t, contentOf(profile), `"former"`)
}

func TestLinkGivesRemoteAgentsPanes(t *testing.T) {
	t.Parallel()
	server := testenv.New(t).NATS("")
	e := testenv.New(t).WithTmux()
	e.Link(server.URL(), "--machine", "laptop")
	gpu := linkMachine(t, server, "gpu")
	bob := gpu.Agent("bob")
	testenv.Eventually(t, "gpu hears of laptop", func() bool { return len(gpu.status().Machines) > 0 })
	bob.Send("human@laptop", "hello from afar")
	testenv.Eventually(t, "both ends have a pane that shows it", func() bool {
		showing := 0
		for _, id := range strings.Fields(e.Tmux("list-panes", "-a", "-F", "#{pane_id}").Stdout) {
			if shown := e.Tmux("capture-pane", "-p", "-t", id).Stdout; strings.Contains(shown, "hello from afar") {
				showing++
			}
		}
		return showing == 2
	})
}
