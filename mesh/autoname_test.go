package mesh

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"earshot/mesh/mail"
)

var (
	shop = Project{Name: "shop", Key: "/src/shop", Folder: "shop"}
	blog = Project{Name: "blog", Key: "/src/blog", Folder: "blog"}
)

// open starts a session that is named automatically, and checks the name that it gets.
func (st stage) open(identity Identity, want string) *Session {
	st.Helper()
	time.Sleep(time.Second) // so that no two sessions are equally recent
	s := st.NewSession(identity)
	st.Cleanup(s.Close)
	st.ok(s.JoinAutomatically())
	st.same([]string{s.Name()}, want)
	return s
}

func claudeIn(project Project, cwd string) Identity {
	return Identity{CLI: "claude", Project: project, Cwd: cwd}
}

// rename joins as the join tool does under automatic naming, and checks the name that it gets.
func (st stage) rename(s *Session, name, want string) {
	st.Helper()
	s.NoteCall()
	st.ok(s.Join(Request{Name: name, Remember: true, Qualify: true}))
	st.same([]string{s.Name()}, want)
}

func (st stage) roster() (names []string) {
	agents, err := st.View().Agents()
	st.ok(err)
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	slices.Sort(names)
	return names
}

func TestNewSessionsAreNamedAfterTheirCLIAndFolder(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.open(claudeIn(shop, "/src/shop"), "claude")
		st.open(claudeIn(shop, "/src/Billing"), "claude-billing")
		st.open(claudeIn(shop, "/src/Billing"), "claude-billing-2")
		st.open(claudeIn(blog, "/src/blog"), "claude.blog")
		st.open(claudeIn(Project{}, "/tmp"), "claude-tmp")
		st.open(Identity{CLI: "codex", Project: blog, Cwd: "/src/blog"}, "codex")
		st.refused(st.NewSession(Identity{}).JoinAutomatically(), "join instead")
	})
}

func TestNamesComeBackTheNextDay(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		auth, billing := claudeIn(shop, "/src/auth"), claudeIn(shop, "/src/billing")
		for name, identity := range map[string]Identity{"auth": auth, "billing": billing} {
			s := st.open(identity, "claude")
			st.rename(s, name, name)
			s.Close()
		}
		st.say(st.guest(Human), "auth", "for auth")
		time.Sleep(16 * time.Hour)
		st.ok(os.RemoveAll(filepath.Join(st.dir, "agents")))

		st.open(billing, "billing")
		first := st.open(auth, "auth")
		st.same(st.read(first), "for auth")

		// With several, the one that was used last comes first.
		second := st.open(auth, "claude")
		st.rename(second, "tester", "tester")
		second.Close()
		time.Sleep(time.Minute)
		first.Close()
		st.open(auth, "auth").Close()
		_, err := st.Forget("auth", false)
		st.ok(err)
		st.open(auth, "tester")
	})
}

func TestASessionKeepsItsNameThroughAResumeOrARestart(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		painter := Identity{CLI: "gemini", Cwd: "/a", Resume: "s1", Host: "41"}
		s := st.open(painter, "gemini")
		st.rename(s, "painter", "painter")
		other := st.open(Identity{CLI: "gemini", Cwd: "/a", Host: "42"}, "gemini")
		st.rename(other, "writer", "writer")

		time.AfterFunc(1500*time.Millisecond, s.Close) // the old server outlives the new one's start
		s = st.open(Identity{CLI: "gemini", Cwd: "/a", Host: "41"}, "painter")
		s.Identify(painter)
		s.Close()
		time.Sleep(time.Minute)
		other.Close()

		// This CLI tells only later which session it has resumed.
		resumed := st.open(Identity{CLI: "gemini", Cwd: "/a", Host: "43"}, "writer")
		resumed.Identify(Identity{CLI: "gemini", Cwd: "/a", Host: "43", Resume: "s1"})
		st.ok(resumed.JoinAutomatically())
		st.same([]string{resumed.Name()}, "painter")
	})
}

func TestAnotherFoldersWorkIsNotTakenOver(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		s := st.open(claudeIn(shop, "/src/auth"), "claude")
		st.send(ann, Draft{To: "claude", Text: "a job", ExpectReply: true})
		s.Close()
		st.open(claudeIn(shop, "/src/billing"), "claude-billing")

		st.read(st.guest("claude")) // the request stays open
		st.open(claudeIn(shop, "/src/docs"), "claude-docs")
		st.open(claudeIn(shop, "/src/auth"), "claude")

		// Mail that was sent ahead belongs to no folder.
		st.say(ann, "codex", "for whoever comes")
		st.open(Identity{CLI: "codex", Cwd: "/src/docs"}, "codex")
	})
}

func TestOldMailWaitsForTheFirstPrompt(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		st.say(ann, "claude", "yesterday's job")
		time.Sleep(2 * time.Hour)
		s := st.open(claudeIn(shop, "/src/shop"), "claude")
		bell := st.giveBell(s)
		bell.after(time.Minute, 0)
		s.Observe(Sign{Kind: PersonPrompted})
		bell.after(time.Second, 1)
	})
}

func TestASessionThatWasOnlyNamedLeavesNoTrace(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.NewSession(claudeIn(blog, "/src/blog"))
		defer lead.Close()
		st.rename(lead, "lead", "lead")
		glanced := st.open(claudeIn(shop, "/src/a"), "claude")
		called := st.open(claudeIn(shop, "/src/b"), "claude-b")
		written := st.open(claudeIn(shop, "/src/c"), "claude-c")
		st.same(st.View().Engaged(), "lead")

		if !called.NoteCall() || called.NoteCall() {
			st.Error("only the first call ends being only named")
		}
		st.say(lead, "claude-c", "hello")
		st.same(st.View().Engaged(), "claude-b", "claude-c", "lead")
		st.same(st.send(lead, Draft{To: "*", Text: "all of you"}).Stored(), "claude-b", "claude-c")
		st.read(written)
		for _, s := range []*Session{glanced, called, written} {
			s.Close()
		}
		st.same(st.roster(), "claude-b", "claude-c", "lead")
	})
}

func TestEachProjectReachesItsOwnReviewer(t *testing.T) {
	var skew atomic.Int64 // days of heartbeats would take long, even on virtual time
	onStage(t, Options{Now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }}, func(st stage) {
		start := func(project Project, name, want string) *Session {
			s := st.NewSession(Identity{CLI: "codex", Project: project, Cwd: project.Key})
			st.Cleanup(s.Close)
			st.rename(s, name, want)
			return s
		}
		goesTo := func(from *Session, draft Draft, want ...string) Receipt {
			st.Helper()
			draft.Text = "hello"
			receipt := st.send(from, draft)
			st.same(receipt.Stored(), want...)
			return receipt
		}
		shopLead, blogLead := start(shop, "lead", "lead"), start(blog, "lead", "lead.blog")
		start(shop, "reviewer", "reviewer").Close()
		start(blog, "reviewer", "reviewer.blog").Close()
		skew.Add(int64(6 * 24 * time.Hour))
		blogReviewer, shopReviewer := start(blog, "reviewer", "reviewer.blog"), start(shop, "reviewer", "reviewer")

		goesTo(shopLead, Draft{To: "reviewer"}, "reviewer")
		goesTo(blogLead, Draft{To: "Reviewer"}, "reviewer.blog")
		goesTo(blogLead, Draft{To: "group:here"}, "reviewer.blog")
		goesTo(st.guest(Human), Draft{To: "reviewer"}, "reviewer")
		across := goesTo(blogLead, Draft{To: "reviewer.shop, reviewer"}, "reviewer", "reviewer.blog")
		st.same([]string{across.Recipients[0].Project, across.Recipients[1].Project}, "shop", "")

		question := goesTo(shopLead, Draft{To: "reviewer.blog"}, "reviewer.blog")
		goesTo(blogReviewer, Draft{To: "lead", ReplyTo: question.ID}, "lead")
		goesTo(blogReviewer, Draft{To: "lead"}, "lead.blog")

		mail := st.fetch(shopReviewer, Want{}).Messages
		st.same([]string{mail[0].Project, mail[0].SeenFrom(shop).Project, mail[2].SeenFrom(shop).Project}, "shop", "", "blog")
		_, err := st.guest(Human).Send(Draft{To: "group:here", Text: "hello"})
		st.refused(err, "you are in none")

		shopReviewer.Close()
		skew.Add(int64(7*24*time.Hour + time.Minute))
		name, err := st.NameIn(Project{Name: "wiki"}, "reviewer")
		st.ok(err)
		st.same([]string{name}, "reviewer")
	})
}

func TestAClearedSessionsNameIsTakenOverOnlyInItsOwnTerminal(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		old := st.open(Identity{CLI: "codex", Cwd: "/a", Host: "41"}, "codex")
		st.rename(old, "auth", "auth")
		for _, c := range []struct{ host, want string }{{host: ""}, {host: "42"}, {host: "41", want: "auth"}} {
			s := old.mesh.NewSession(Identity{CLI: "codex", Cwd: "/a", Host: c.host})
			st.ok(s.TakeOver())
			st.same([]string{s.Name()}, c.want)
			s.Close()
		}
		if old.Check() == nil {
			st.Error("the old session was not told of its loss")
		}
	})
}

func TestAnAskersNameIsKeptForItsAnswer(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.join("worker")
		lead := st.open(claudeIn(shop, "/src/shop"), "claude")
		st.request(lead, "worker")
		lead.Close()
		st.open(claudeIn(shop, "/src/b"), "claude-b")
	})
}

func TestNoOpenRequestIsLeftBehindByARename(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		lead := st.join("claude")
		worker := st.join("codex")
		st.request(lead, "codex")
		st.refused(lead.Join(Request{Name: "lead"}), "withdraw it")
		st.ok(lead.Join(Request{Name: "claude", About: "leads"}))
		st.read(worker)
		st.refused(worker.Join(Request{Name: "auth"}), "answer it first")
		st.say(worker, "claude", "done")
		st.ok(worker.Join(Request{Name: "auth"}))

		st.request(lead, "auth")
		st.ok(lead.Join(Request{Name: "lead", Force: true}))
		st.ok(st.join("claude").Join(Request{Name: "another"})) // that request is not this session's
	})
}

func TestAnOldJobThatIsNotStartedIsNoticed(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		identity := claudeIn(shop, "/src/shop")
		worker := st.open(identity, "claude")
		lead := st.join("lead")
		st.request(lead, "claude")
		st.read(worker)
		lead.Close()
		worker.Close()
		time.Sleep(10 * time.Hour)

		bell := st.giveBell(st.open(identity, "claude"))
		lead = st.join("lead")
		st.noticesAfter(time.Minute-5*time.Second, lead)
		st.mentions(st.noticesAfter(10*time.Second, lead, mail.NoticeUnreached), "new session")
		bell.after(time.Minute, 0)
	})
}

func TestARepositoryKeepsItsNamesWhenItGetsARemote(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "shop")
	onStage(t, Options{}, func(st stage) {
		st.ok(os.MkdirAll(filepath.Join(dir, ".git"), 0o700))
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "HEAD"), nil, 0o600))
		first := st.open(claudeIn(FindProject(dir), dir), "claude")
		st.rename(first, "auth", "auth")
		first.Close()
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:me/store.git\n"), 0o600))
		st.open(claudeIn(FindProject(dir), dir), "auth").Close()

		st.say(st.guest(Human), "auth", "a job")
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:team/store.git\n"), 0o600))
		moved := st.open(claudeIn(FindProject(dir), dir), "auth")
		st.same(st.read(moved), "a job")
		moved.Close()

		// Another repository has been cloned to the same place.
		st.ok(os.WriteFile(filepath.Join(dir, ".git", "config"), []byte("[remote \"origin\"]\nurl = git@example.com:team/blog.git\n"), 0o600))
		st.start(FindProject(dir), "auth", "auth.blog")
	})
}

func TestProjectsThatAreCalledAlikeShareNoName(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		for i, want := range []string{"reviewer", "reviewer.api", "reviewer.api-2"} {
			dir := fmt.Sprintf("/src/%d/api", i)
			s := st.NewSession(claudeIn(Project{Name: "api", Key: dir, Folder: "api"}, dir))
			st.rename(s, "lead", strings.Replace(want, "reviewer", "lead", 1))
			reviewer := st.NewSession(claudeIn(Project{Name: "api", Key: dir, Folder: "api"}, dir))
			st.rename(reviewer, "reviewer", want)
			reviewer.Close()
			st.same(st.send(s, Draft{To: "reviewer", Text: "look"}).Stored(), want)
			s.Close()
		}
		known, err := st.Known(Project{}, "reviewer.api")
		st.ok(err)
		st.same([]string{known}, "reviewer.api")
	})
}

func TestMailToAProjectsNameWaitsForWhoeverTakesIt(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.say(st.guest(Human), "tester.shop", "early")
		st.rename(st.open(claudeIn(shop, "/src/shop"), "claude"), "tester", "tester.shop")

		st.rename(st.open(claudeIn(shop, "/src/shop"), "claude"), "reviewer", "reviewer")
		known, err := st.Known(Project{}, "reviewer.shop")
		st.ok(err)
		st.same([]string{known}, "reviewer")
	})
}
