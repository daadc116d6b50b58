package mesh

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/view"
)

// backlog gives bob unread mail in one write.
func (st stage) backlog(count int) (ids []string) {
	var lines []byte
	for i := range count {
		message := Message{From: "ann", To: "bob", Text: fmt.Sprint(i, strings.Repeat(" ", 100))}
		message.ID, message.Time = st.stamp()
		ids = append(ids, message.ID)
		lines = append(lines, logs.Encode(mailbox.Record{Kind: mailbox.KindReceived, Message: message})...)
	}
	st.ok(st.mail.AppendLines("bob", lines))
	return ids
}

func batchIDs(batch *Batch) (ids []string) {
	for _, message := range batch.Messages {
		ids = append(ids, message.ID)
	}
	return ids
}

// The model in model_test.go has a handful of messages. This one has more than an index lists.
func TestALongBacklogFollowsItsModel(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onStage(t, Options{}, func(st stage) {
				dice := rand.New(rand.NewPCG(seed, 0))
				all := st.backlog(2*MaxCount + 300)
				unread := slices.Clone(all)
				ack := func(ids []string) {
					st.ok(errorOf(st.guest("bob").Ack(ids)))
					unread = slices.DeleteFunc(unread, func(id string) bool { return slices.Contains(ids, id) })
				}
				for step := 0; len(unread) > 0; step++ {
					switch dice.IntN(8) {
					case 0:
						more := st.backlog(dice.IntN(30))
						all = append(all, more...)
						unread = append(unread, more...)
					case 1:
						ack([]string{all[dice.IntN(len(all))]})
					case 2, 3:
						scattered := slices.Clone(all)
						dice.Shuffle(len(scattered), func(i, j int) { scattered[i], scattered[j] = scattered[j], scattered[i] })
						ack(scattered[:1+dice.IntN(250)])
					case 4, 5:
						taken := batchIDs(st.fetch(st.guest("bob"), Want{Limit: 1 + dice.IntN(250)}))
						st.same(taken, unread[:len(taken)]...)
						unread = unread[len(taken):]
					case 6:
						st = st.restarted()
					case 7:
						st.ok(os.RemoveAll(filepath.Join(st.dir, "agents")))
						st = st.restarted()
					}
					probe := all[dice.IntN(len(all))]
					agent, err := st.View().Agent("bob")
					st.ok(err)
					stillUnread := st.View().UnreadBy(view.Entry{Message: Message{ID: probe}, UnreadBy: []string{"bob"}})
					if agent.Unread != min(len(unread), MaxCount) || slices.Contains(unread, probe) != (len(stillUnread) == 1) {
						st.Fatalf("at step %d, %d of %d count as unread, and %s is unread by %v", step, agent.Unread, len(unread), probe, stillUnread)
					}
				}
				st.same(st.restarted().read(st.guest("bob")))
			})
		})
	}
}

func TestALineLostBehindASavedIndexIsNotCounted(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.join("bob")
		ids := st.say(st.guest("ann"), "bob", "one", "two", "three")
		st.edit("bob", func(log string) string { return log + strings.Repeat("#", 270_000) + "\n" })
		st.ok(errorOf(bob.Ack(ids[1:2])))
		st.edit("bob", func(log string) string {
			lines := slices.Collect(strings.Lines(log))
			lines[2] = strings.Repeat("#", len(lines[2])-1) + "\n"
			return strings.Join(lines, "")
		})
		st.ok(errorOf(bob.Ack(ids[:1])))
		if agent, _ := st.restarted().View().Agent("bob"); agent.Unread != 1 {
			st.Errorf("another process counts %d unread", agent.Unread)
		}
	})
}

func TestAMarkTellsWhenMailWasRead(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		bob := st.guest("bob")
		ids := st.say(st.guest("ann"), "bob", "one", "two", "three", "four")
		readAt := map[string]time.Time{}
		for _, acked := range [][]string{ids[2:3], ids[:2]} {
			time.Sleep(time.Minute)
			st.ok(errorOf(bob.Ack(acked)))
			for _, id := range acked {
				readAt[id] = time.Now()
			}
		}
		for _, id := range ids {
			if got, _ := st.View().ReadAt("bob", id); !got.Equal(readAt[id]) {
				st.Errorf("it was read at %v, not %v", readAt[id], got)
			}
		}
	})
}

func TestAFeedOutlivesARestoredOrRotatedLog(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann := st.guest("ann")
		feed := st.feed("")
		next := func() (texts []string) {
			events, err := feed.Next()
			st.ok(err)
			for _, event := range events {
				texts = append(texts, event.Entry.Text)
			}
			return texts
		}
		st.say(ann, "bob", "1", "2")
		backup, err := os.ReadFile(st.LogPath("bob"))
		st.ok(err)
		st.say(ann, "bob", "3")
		st.same(next(), "1", "2", "3")

		st.edit("bob", func(string) string { return string(backup[:len(backup)*2/3]) }) // the copy is under way
		st.same(next())
		st.edit("bob", func(string) string { return string(backup) })
		st.say(ann, "bob", "4")
		st.same(next(), "4")

		st.edit("bob", func(string) string { return string(backup) })
		st.say(ann, "bob", "5") // which leaves the log as long as it was
		st.same(next(), "5")

		// This time the viewer is away, and comes back with its cursor.
		cursor := feed.Cursor()
		st.ok(os.Remove(st.LogPath("bob")))
		st.say(ann, "bob", "6", "7", "8", "9")
		feed = st.restarted().feed(cursor)
		st.same(next(), "6", "7", "8", "9")
	})
}

func TestOneAgentsHistoryPagesForward(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.say(st.guest("ann"), "bob", "1", "2", "3")
		st.say(st.guest("bob"), "ann", "sent")
		st.say(st.guest("bob"), "bob", "4")
		query := view.Query{Agent: "bob", OldestFirst: true, ReceivedOnly: true, Limit: 3}
		page, err := st.View().History(query)
		st.ok(err)
		st.same(st.history(query), "1", "2", "3")
		query.Before = page.NextBefore
		st.same(st.history(query), "4")
	})
}

func TestAQuickAnswerFollowsItsQuestionInTheHistory(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		st.say(st.guest("ann"), "bob", "question")
		st.say(st.guest("bob"), "ann", "answer")
		st.edit("ann", func(log string) string {
			lines := slices.Collect(strings.Lines(log))
			slices.Reverse(lines[1:]) // the question's sent copy came last
			return strings.Join(lines, "")
		})
		st.same(st.history(view.Query{}), "answer", "question")
	})
}

func TestTwoMessagesWithOneIDBothArrive(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		line := func(from string) string {
			return `{"kind":"received","id":"1","from":"` + from + `","to":"bob","text":"` + from + `"}` + "\n"
		}
		st.ok(st.mail.AppendLines("bob", []byte(line("ci")+line("ci")+line("cron")+line("make"))))
		st.same(batchTexts(st.fetch(st.guest("bob"), Want{Limit: 2})), "ci", "cron")
		st.same(st.read(st.guest("bob")), "make")
		st.same(st.read(st.guest("bob")))
	})
}

func TestAFeedShowsAMessageWhoseLogWasRotatedAtOnce(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		feed := st.feed("")
		id := st.say(st.guest("ann"), "bob", "just before")[0]
		st.ok(os.Remove(st.LogPath("bob")))
		if events, err := feed.Next(); err != nil || len(events) != 1 || events[0].Entry.ID != id {
			st.Errorf("the feed returned %v and %v", events, err)
		}
	})
}

// An editor takes no lock, so it can save a log in the middle of a look at it.
func TestALogSavedWhileItIsIndexedHidesNoMail(t *testing.T) {
	meanwhile := func() {}
	now := func() time.Time {
		meanwhile() // the index asks for the time as it catches up
		return time.Now()
	}
	onStage(t, Options{Now: now}, func(st stage) {
		ann, bob := st.guest("ann"), st.guest("bob")
		st.say(ann, "bob", "one")
		st.same(st.read(bob), "one")
		st.say(ann, "bob", "two", "three")
		meanwhile = sync.OnceFunc(func() { st.edit("bob", func(log string) string { return strings.ReplaceAll(log, "\n", "\r\n") }) })
		inbox, err := st.mail.Inbox("bob")
		st.ok(err)
		inbox.Close()
		st.same(st.read(bob), "two", "three")
	})
}
