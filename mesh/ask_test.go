package mesh

import (
	"errors"
	"testing"
	"time"

	"earshot/mesh/view"
)

func (st stage) beginAsk(of Conversation, prompt string) *Ask {
	st.Helper()
	ask, err := st.NewAsk("ann", Project{}, of, prompt)
	st.ok(err)
	st.ok(ask.Begin())
	return ask
}

func describeAsks(events []view.Event) (described []string) {
	for _, event := range events {
		e := event.Entry
		described = append(described, string(e.Ask)+" "+e.From+">"+e.To+" "+e.Text)
	}
	return described
}

func TestAnAskIsShownButIsNobodysMail(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.join("ann")
		bob := st.join("bob")
		feed := st.feed("")
		id, err := st.beginAsk(Conversation{Agent: "bob", CLI: "claude"}, "why?").End("because")
		st.ok(err)
		st.ok(st.beginAsk(Conversation{CLI: "codex"}, "how?").Fail(errors.New("no credit")))

		want := []string{"fork ann>bob why?", "fork bob>ann because", "cli ann>codex how?", "cli codex>ann [earshot] No answer: no credit"}
		fed, err := feed.Next()
		st.ok(err)
		st.same(describeAsks(fed), want...)
		inPane, _, err := st.lastEvents("ann", 10)
		st.ok(err)
		st.same(describeAsks(inPane), want...)
		st.same(st.history(view.Query{WithAsks: true, Thread: id}), "because", "why?")

		_, err = st.Redact([]string{id})
		st.ok(err)
		st.same(st.history(view.Query{WithAsks: true, Thread: id}), RedactedText, "why?")

		st.same(st.history(view.Query{}))
		st.same(st.history(view.Query{WithAsks: true, Agent: "bob"}))
		st.same(st.read(ann))
		st.same(st.read(bob))
		st.refused(errorOf(ann.Ack([]string{id})), "never received")
		_, err = st.Known(Project{}, "codex")
		st.refused(err, "nobody is called")
	})
}

func TestAForksAnswerIsNotTheAgents(t *testing.T) {
	for _, isRequest := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				ann := st.join("ann")
				st.join("bob")
				receipt := st.send(ann, Draft{To: "bob", Text: "ready?", ExpectReply: isRequest})
				_, err := st.beginAsk(Conversation{Agent: "bob", CLI: "claude"}, "ready?").End("yes")
				st.ok(err)
				batch := st.fetch(ann, Want{Wait: time.Second, AnswersTo: &receipt})
				st.same(batchTexts(batch))
				st.same(batch.Unanswered, "bob")
			})
		})
	}
}

func TestAKeptConversationOutlastsItsProcess(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		first := st.beginAsk(Conversation{Agent: "bob", CLI: "claude"}, "why?")
		id, err := first.Keep("because", Conversation{CLI: "claude", Session: "s1", Cwd: "/shop", Model: "big"})
		st.ok(err)

		kept, err := st.restarted().KeptConversation(" " + id + "\n")
		st.ok(err)
		st.same([]string{kept.ID, kept.Agent, kept.CLI, kept.Session, kept.Cwd, kept.Model}, id, "bob", "claude", "s1", "/shop", "big")
		second, err := st.beginAsk(kept, "sure?").End("yes")
		st.ok(err)
		st.same(st.history(view.Query{WithAsks: true, Thread: id}), "yes", "sure?", "because", "why?")

		for _, other := range []string{second, st.say(st.join("ann"), "bob", "hi")[0], "s1", "--yolo"} {
			_, err := st.KeptConversation(other)
			st.refused(err, "there is no conversation")
		}
	})
}

func TestWhoseSessionCanBeForked(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		shop := Project{Name: "shop", Key: "shop"}
		blog := Project{Name: "blog", Key: "blog"}
		for _, project := range []Project{shop, blog} {
			s := st.NewSession(Identity{CLI: "claude", Resume: "in-" + project.Name, Project: project})
			st.ok(s.Join(Request{Name: "reviewer", Remember: true, Qualify: true}))
			s.Close()
		}
		for _, project := range []Project{shop, blog} {
			last, err := st.ConversationOf(project, " Reviewer")
			st.ok(err)
			st.same([]string{last.Session}, "in-"+project.Name)
		}

		named := st.NewSession(Identity{CLI: "codex", Resume: "private"})
		st.Cleanup(named.Close)
		st.ok(named.JoinAutomatically())
		for name, reason := range map[string]string{"codex": "only named", "human": "no agent", "reviewez": `did you mean "reviewer"`} {
			_, err := st.ConversationOf(shop, name)
			st.refused(err, reason)
		}
		named.NoteCall()
		_, err := st.ConversationOf(shop, "codex")
		st.ok(err)
	})
}
