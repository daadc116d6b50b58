package mesh

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"earshot/mesh/internal/presence"
	"earshot/mesh/replica"
	"earshot/mesh/view"
)

func sessionIn(project Project) Identity { return claudeIn(project, project.Key) }

// start joins as the join tool does under automatic naming, and checks the name that it gets.
func (st stage) start(project Project, name, want string) *Session {
	st.Helper()
	s := st.NewSession(sessionIn(project))
	st.Cleanup(s.Close)
	st.rename(s, name, want)
	return s
}

// startAs joins as a server does that has EARSHOT_NAME.
func (st stage) startAs(project Project, name, want string) *Session {
	st.Helper()
	s := st.NewSession(sessionIn(project))
	st.Cleanup(s.Close)
	st.ok(s.Join(Request{Name: name, OrNumbered: true, Remember: true}))
	st.same([]string{s.Name()}, want)
	return s
}

func (st stage) goesTo(from *Session, draft Draft, want ...string) Receipt {
	st.Helper()
	draft.Text = "hello"
	receipt := st.send(from, draft)
	st.same(receipt.Stored(), want...)
	return receipt
}

// onStageWithSkips can let days pass without their heartbeats.
func onStageWithSkips(t *testing.T, play func(st stage, skip func(time.Duration))) {
	var skew atomic.Int64
	onStage(t, Options{Now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }}, func(st stage) {
		play(st, func(span time.Duration) { skew.Add(int64(span)) })
	})
}

func TestAJobStaysWithItsProjectAfterForget(t *testing.T) {
	otherShop := Project{Name: "shop", Key: "/other/shop", Folder: "shop"}
	onStage(t, Options{}, func(st stage) {
		lead := st.start(shop, "lead", "lead")
		worker := st.open(sessionIn(shop), "claude")
		job := st.request(lead, "claude")
		st.read(worker)
		worker.Close()
		_, err := st.Forget("claude", false)
		st.ok(err)

		st.open(sessionIn(blog), "claude.blog")
		st.open(sessionIn(otherShop), "claude.shop")
		st.open(claudeIn(Project{}, "/tmp"), "claude-tmp")
		st.open(claudeIn(shop, "/src/shop/docs"), "claude-docs")
		if owed := st.open(sessionIn(shop), "claude").Inherited(); len(owed) != 1 || owed[0].ID != job {
			t.Errorf("it owes %v", owed)
		}
	})
}

func TestAnAnswerStaysWithItsAskersProjectAfterForget(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		writer := st.start(blog, "writer", "writer")
		lead := st.open(sessionIn(shop), "claude")
		job := st.request(lead, "writer")
		lead.Close()
		_, err := st.Forget("claude", false)
		st.ok(err)
		time.Sleep(time.Second)
		st.goesTo(writer, Draft{To: "claude", ReplyTo: job}, "claude")

		st.open(sessionIn(blog), "claude.blog")
		st.same(st.read(st.open(sessionIn(shop), "claude")), "hello")
	})
}

func TestMailStaysWithItsProjectAfterTheNameHasExpired(t *testing.T) {
	onStageWithSkips(t, func(st stage, skip func(time.Duration)) {
		st.start(shop, "reviewer", "reviewer").Close()
		st.start(shop, "tester", "tester").Close()
		st.say(st.guest(Human), "reviewer", "for shop's")
		skip(8 * 24 * time.Hour)

		lead := st.start(blog, "lead", "lead")
		st.goesTo(lead, Draft{To: "reviewer, tester"}, "reviewer.blog", "tester")
		st.same(st.read(st.start(blog, "reviewer", "reviewer.blog")), "hello")
		st.same(st.read(st.start(shop, "reviewer", "reviewer")), "for shop's")
		st.same(st.read(st.start(shop, "tester", "tester.shop")))
		st.same(st.read(st.start(blog, "tester", "tester")), "hello")
	})
}

func TestMailThatIsSentAheadWaitsForItsProject(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		shopLead, blogLead := st.start(shop, "lead", "lead"), st.start(blog, "lead", "lead.blog")
		st.say(shopLead, "claude, tester", "for shop's")
		st.goesTo(blogLead, Draft{To: "tester"}, "tester.blog")
		st.goesTo(blogLead, Draft{To: "writer.shop"}, "writer.shop")
		_, err := st.Register(blog, Request{Name: "editor"})
		st.ok(err)
		st.goesTo(shopLead, Draft{To: "editor"}, "editor")
		st.same(st.read(st.start(shop, "editor", "editor.shop")))
		st.same(st.read(st.start(blog, "editor", "editor")), "hello")

		st.same(st.read(st.open(sessionIn(blog), "claude.blog")))
		st.same(st.read(st.open(sessionIn(shop), "claude")), "for shop's")
		st.same(st.read(st.start(blog, "tester", "tester.blog")), "hello")
		st.same(st.read(st.start(shop, "tester", "tester")), "for shop's")
		st.same(st.read(st.start(shop, "writer", "writer.shop")), "hello")
	})
}

func TestANameThatNoProjectKeepsIsShared(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		from := func(project Project) *Session {
			s := st.guest(Script)
			s.Identify(Identity{Project: project})
			return s
		}
		// Nobody has used automatic names.
		st.goesTo(from(shop), Draft{To: "bot, claude"}, "bot", "claude")
		st.goesTo(from(blog), Draft{To: "bot, claude"}, "bot", "claude")
		st.open(sessionIn(shop), "claude.shop")

		// A command reads this one, and the other is registered outside any project.
		st.read(st.guest("bot"))
		_, err := st.Register(Project{}, Request{Name: "ci"})
		st.ok(err)
		st.goesTo(from(shop), Draft{To: "bot, ci"}, "bot", "ci")
		st.goesTo(from(blog), Draft{To: "bot, ci"}, "bot", "ci")
		st.same(st.read(st.start(blog, "ci", "ci")), "hello", "hello")
	})
}

func TestAGivenNameTakesNoOtherProjectsMail(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		shopLead, blogLead := st.startAs(shop, "lead", "lead"), st.startAs(blog, "lead", "lead.blog")
		st.startAs(shop, "reviewer", "reviewer").Close()
		st.request(shopLead, "reviewer")
		st.startAs(blog, "reviewer", "reviewer.blog").Close()
		st.goesTo(blogLead, Draft{To: "reviewer"}, "reviewer.blog")
		st.same(st.read(st.startAs(blog, "reviewer", "reviewer.blog")), "hello")

		// A name for which nothing waits is taken as it is, and then gets its new project's mail.
		st.startAs(shop, "tester", "tester").Close()
		st.start(blog, "tester", "tester.blog").Close()
		st.startAs(blog, "tester", "tester")
		st.goesTo(blogLead, Draft{To: "tester"}, "tester")

		st.startAs(shop, "writer-2", "writer-2").Close()
		st.request(shopLead, "writer-2")
		st.startAs(blog, "writer", "writer")
		st.startAs(blog, "writer", "writer-3")
	})
}

func TestAOneShotsNameBringsNoOtherProjectsAnswer(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		once := func(project Project, want string) *Session {
			s := st.NewSession(sessionIn(project))
			st.Cleanup(s.Close)
			st.ok(s.Join(Request{Name: "claude-once", OrNumbered: true, Qualify: true}))
			st.same([]string{s.Name()}, want)
			return s
		}
		once(blog, "claude-once").Close()
		once(shop, "claude-once").Close()
		st.say(st.guest("bob"), "claude-once", "an answer")
		st.same(st.read(once(blog, "claude-once.blog")))
		st.same(st.read(once(shop, "claude-once")), "an answer")
	})
}

func TestAJobGoesToNoSessionOutsideAnyProject(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.start(shop, "lead", "lead")
		st.start(shop, "worker", "worker").Close()
		st.say(lead, "worker", "shop's job")
		st.same(st.read(st.start(Project{}, "worker", "worker-2")))
		st.same(st.read(st.startAs(Project{}, "worker", "worker-3")))
		st.same(st.read(st.start(shop, "worker", "worker")), "shop's job")

		// Mail that is sent ahead may well be for a client that has no folder.
		st.say(lead, "desktop", "hello")
		st.same(st.read(st.start(Project{}, "desktop", "desktop")), "hello")
	})
}

func TestANameIsItsProjectsWhileItsAgentStarts(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		for _, c := range []struct {
			project Project
			want    string
		}{{shop, "reviewer"}, {blog, "reviewer.blog"}} {
			_, err := st.Expect(c.project, "reviewer")
			st.ok(err)
			script := st.guest(Script)
			script.Identify(Identity{Project: c.project})
			st.goesTo(script, Draft{To: "reviewer"}, c.want)
		}
		st.same(st.read(st.startAs(blog, "reviewer.blog", "reviewer.blog")), "hello")
		// Its command may have gone to another folder.
		st.same(st.read(st.startAs(Project{Name: "wiki", Key: "/src/wiki"}, "reviewer", "reviewer")), "hello")
	})
}

func TestProjectsThatJoinAtOnceEachGetTheirName(t *testing.T) {
	for range 20 {
		st := openStage(t, t.TempDir(), Options{})
		got := make([]string, 4)
		var joining sync.WaitGroup
		for i := range got {
			project := []Project{shop, blog}[i%2]
			s := st.restarted().NewSession(sessionIn(project))
			t.Cleanup(s.Close)
			joining.Go(func() {
				var err error
				if i < 2 {
					err = s.Join(Request{Name: "reviewer", Remember: true, Qualify: true})
				} else {
					err = s.JoinAutomatically()
				}
				got[i] = s.Name()
				if err != nil {
					t.Error(err)
				}
			})
		}
		joining.Wait()
		for i, name := range []string{"reviewer", "claude"} {
			pair := got[2*i : 2*i+2]
			if !slices.Equal(pair, []string{name, name + ".blog"}) && !slices.Equal(pair, []string{name + ".shop", name}) {
				t.Fatalf("shop and blog got %q", pair)
			}
		}
	}
}

func TestAnAnswerGoesToItsAsker(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		shopLead, blogLead := st.start(shop, "lead", "lead"), st.start(blog, "lead", "lead.blog")
		writer := st.start(blog, "writer", "writer")
		job := st.request(shopLead, "writer")
		st.goesTo(writer, Draft{To: "lead"}, "lead.blog") // it has not read the request
		st.read(writer)
		st.goesTo(writer, Draft{To: "lead", Quiet: true}, "lead")
		st.goesTo(writer, Draft{To: "lead.blog"}, "lead.blog")
		st.goesTo(writer, Draft{To: "lead", ReplyTo: st.say(blogLead, "writer", "how is it going?")[0]}, "lead.blog")
		st.same(st.goesTo(writer, Draft{To: "lead"}, "lead").Closed, job)
		st.goesTo(writer, Draft{To: "lead"}, "lead.blog")

		job = st.request(shopLead, "writer")
		st.request(blogLead, "writer")
		st.read(writer)
		_, err := writer.Send(Draft{To: "lead", Text: "done"})
		st.refused(err, "reply_to")
		st.same(st.goesTo(writer, Draft{To: "lead", ReplyTo: job}, "lead").Closed, job)
	})
}

func TestAReplyFollowsARename(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.join("bob")
		first := st.open(sessionIn(shop), "claude")
		question := st.say(first, "bob", "which port?")[0]
		time.Sleep(time.Second)
		st.rename(first, "auth", "auth")
		st.rename(first, "login", "login")
		second := st.open(sessionIn(shop), "claude")
		st.goesTo(bob, Draft{To: "claude", ReplyTo: question}, "login")

		// The session that renames itself is not the one that wrote.
		question = st.say(second, "bob", "which host?")[0]
		second.Close()
		st.rename(st.open(sessionIn(shop), "claude"), "docs", "docs")
		st.goesTo(bob, Draft{To: "claude", ReplyTo: question}, "claude")
	})
}

func TestAProjectsGroupLeavesOutAnotherOfItsName(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		var leads []*Session
		for i := range 2 {
			api := Project{Name: "api", Key: fmt.Sprintf("/src/%d/api", i), Folder: "api"}
			leads = append(leads, st.start(api, fmt.Sprint("lead", i), fmt.Sprint("lead", i)))
			st.start(api, fmt.Sprint("worker", i), fmt.Sprint("worker", i))
		}
		st.join("guest", "api")
		st.goesTo(leads[1], Draft{To: "group:api"}, "guest", "worker1")
		st.goesTo(st.guest(Human), Draft{To: "group:api"}, "guest", "lead0", "lead1", "worker0", "worker1")
	})
}

func TestAProjectReachesItsOwnAgentOnAnotherMachine(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.mirror(st.link("near"), "far", []replica.Presence{
			{Name: "reviewer", Project: "shop", Joined: true, Online: true},
			{Name: "reviewer.blog", Project: "blog", Joined: true, Online: true},
		})
		shopLead, blogLead := st.start(shop, "lead", "lead"), st.start(blog, "lead", "lead.blog")
		for _, to := range []string{"reviewer", "reviewer@far"} {
			st.goesTo(shopLead, Draft{To: to}, "reviewer@far")
			st.goesTo(blogLead, Draft{To: to}, "reviewer.blog@far")
		}
		st.goesTo(blogLead, Draft{To: "reviewer.shop@far"}, "reviewer@far")
		st.goesTo(blogLead, Draft{To: "reviewer.shop"}, "reviewer@far")
	})
}

func TestAProjectKeepsItsAgentsAndPingsWhenItGetsARemote(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "blog")
	onStage(t, Options{}, func(st stage) {
		st.ok(os.MkdirAll(filepath.Join(dir, ".git"), 0o700))
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "HEAD"), nil, 0o600))
		st.start(shop, "reviewer", "reviewer")
		early := st.start(FindProject(dir), "reviewer", "reviewer.blog")
		st.start(shop, "tester", "tester")
		st.start(FindProject(dir), "tester", "tester.blog").Close()
		writer := st.start(FindProject(dir), "writer", "writer")
		_, err := st.Ping("ann", FindProject(dir), "", "the API has moved")
		st.ok(err)
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:me/diary.git\n"), 0o600))
		st.goesTo(st.start(FindProject(dir), "lead", "lead"), Draft{To: "reviewer"}, "reviewer.blog")
		if pings, err := st.View().Pings(view.PingQuery{Project: FindProject(dir)}); len(pings) != 1 {
			t.Error(pings, err)
		}
		// A session from before the remote is still in that project.
		st.goesTo(early, Draft{To: "tester"}, "tester.blog")
		time.Sleep(2 * presence.Heartbeat)
		st.goesTo(early, Draft{To: "group:diary"}, "lead", "writer")
		writer.Close()
		st.goesTo(st.start(shop, "ann", "ann"), Draft{To: "writer.diary"}, "writer")
	})
}
