package mesh_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"earshot/mesh"
	"earshot/mesh/view"
)

// A modelWorld is a folder whose clock a test moves at will.
type modelWorld struct {
	t      *rapid.T
	dir    string
	micros atomic.Int64
}

func newModelWorld(t *rapid.T) *modelWorld {
	dir, err := os.MkdirTemp("/dev/shm", "model") // where syncing costs nothing
	if err != nil {
		dir, err = os.MkdirTemp("", "model")
	}
	w := &modelWorld{t: t, dir: dir}
	w.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w.micros.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	return w
}

func (w *modelWorld) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// open stands for a new process, which remembers nothing.
func (w *modelWorld) open() *mesh.Mesh {
	m, err := mesh.Open(w.dir, mesh.Options{Now: func() time.Time { return time.UnixMicro(w.micros.Add(1000)) }})
	w.must(err)
	return m
}

func (w *modelWorld) jumpClock(t *rapid.T) {
	w.micros.Add(rapid.SampledFrom([]time.Duration{-1000 * time.Hour, -time.Minute, -5 * time.Millisecond, time.Minute, 1000 * time.Hour}).Draw(t, "jump").Microseconds())
}

// send takes the id from a new process's clock, so that ids go back when the clock does.
func (w *modelWorld) send(from string, draft mesh.Draft) string {
	m := w.open()
	defer m.Close()
	sender, err := m.Guest(from)
	w.must(err)
	draft.Create = true
	receipt, err := sender.Send(draft)
	w.must(err)
	return receipt.ID
}

// anyText is sometimes long enough to cross a reader's blocks.
func anyText(t *rapid.T) string {
	word := rapid.SampledFrom([]string{"hello", "Needle", `{"kind":"read","last":true}` + "\n", "日本語\x1b"}).Draw(t, "word")
	return word + strings.Repeat("x", rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 0, 600, 600, 5000}).Draw(t, "padding"))
}

// A mailboxModel is what bob's mailbox should be: a list, and two flags for each message.
type mailboxModel struct {
	*modelWorld
	mesh *mesh.Mesh
	bob  *mesh.Session

	mail    []*modelMessage
	batches []modelBatch
	// A mark outlasts the loss of one of the lines that it names. After a loss
	// that no index noticed, the next mark may name that line again.
	lostSinceMark, lostUnnoticed bool
}

type modelMessage struct {
	id, text  string
	read, out bool
}

type modelBatch struct {
	*mesh.Batch
	mail []*modelMessage
}

func (x *mailboxModel) start() {
	x.mesh = x.open()
	x.bob = x.mesh.NewSession(mesh.Identity{})
	x.must(x.bob.Join(mesh.Request{Name: "bob"}))
}

func (x *mailboxModel) stop() {
	x.bob.Close()
	x.mesh.Close()
}

func (x *mailboxModel) markRead(mail ...*modelMessage) {
	for _, m := range mail {
		x.lostSinceMark = x.lostSinceMark && m.read
		m.read = true
	}
}

func (x *mailboxModel) fetch(want mesh.Want) modelBatch {
	batch, err := x.bob.Fetch(x.t.Context(), want)
	x.must(err)
	due := slices.DeleteFunc(slices.Clone(x.mail), func(m *modelMessage) bool { return m.read || m.out })
	taken := due[:min(len(due), cmp.Or(want.Limit, len(due)))]
	same := func(got mesh.Message, want *modelMessage) bool { return got.ID == want.id && got.Text == want.text }
	if !slices.EqualFunc(batch.Messages, taken, same) || batch.Remaining != len(due)-len(taken) {
		x.t.Fatalf("fetched %.26v with %d remaining, but %d of these %d are due: %.26v", batch.Messages, batch.Remaining, len(taken), len(due), x.describe(due))
	}
	return modelBatch{batch, taken}
}

func (x *mailboxModel) describe(mail []*modelMessage) (ids []string) {
	for _, m := range mail {
		ids = append(ids, m.id)
	}
	return ids
}

func (x *mailboxModel) anyMessage(t *rapid.T) *modelMessage {
	if len(x.mail) == 0 {
		t.Skip("no mail yet")
	}
	return x.mail[rapid.IntRange(0, len(x.mail)-1).Draw(t, "message")]
}

// edit saves bob's log as an editor does.
func (x *mailboxModel) edit(change func(lines [][]byte) [][]byte) {
	content, err := os.ReadFile(x.mesh.LogPath("bob"))
	x.must(err)
	x.must(os.WriteFile(x.mesh.LogPath("bob"), bytes.Join(change(slices.Collect(bytes.Lines(content))), nil), 0o600))
}

func (x *mailboxModel) actions() map[string]func(*rapid.T) {
	receive := func(t *rapid.T) {
		text := anyText(t)
		x.mail = append(x.mail, &modelMessage{id: x.send("ann", mesh.Draft{To: "bob", Text: text}), text: text})
	}
	return map[string]func(*rapid.T){
		"receive": receive,
		"receive three": func(t *rapid.T) {
			for range 3 {
				receive(t)
			}
		},
		"jump the clock": x.jumpClock,
		"peek":           func(*rapid.T) { x.must(x.fetch(mesh.Want{Peek: true}).Done(true)) },
		"read": func(t *rapid.T) {
			batch := x.fetch(mesh.Want{Limit: rapid.IntRange(0, 3).Draw(t, "limit")})
			x.must(batch.Done(true))
			x.markRead(batch.mail...)
		},
		"begin a fetch": func(t *rapid.T) {
			batch := x.fetch(mesh.Want{Limit: rapid.IntRange(0, 3).Draw(t, "limit")})
			for _, m := range batch.mail {
				m.out = true
			}
			x.batches = append(x.batches, batch)
		},
		"end a fetch": func(t *rapid.T) {
			if len(x.batches) == 0 {
				t.Skip("none is under way")
			}
			i, handedOver := rapid.IntRange(0, len(x.batches)-1).Draw(t, "batch"), rapid.Bool().Draw(t, "handed over")
			x.must(x.batches[i].Done(handedOver))
			for _, m := range x.batches[i].mail {
				m.out = false
				if handedOver {
					x.markRead(m)
				}
			}
			x.batches = slices.Delete(x.batches, i, i+1)
		},
		"ack": func(t *rapid.T) {
			m := x.anyMessage(t)
			_, err := x.bob.Ack([]string{m.id})
			x.must(err)
			x.markRead(m)
		},
		"reply": func(t *rapid.T) {
			m := x.anyMessage(t)
			_, err := x.bob.Send(mesh.Draft{To: "ann", Text: "yes", ReplyTo: m.id})
			x.must(err)
			x.markRead(m)
		},
		"restart": func(*rapid.T) {
			x.stop()
			x.batches = nil
			for _, m := range x.mail {
				m.out = false
			}
			x.start()
		},
		"delete the profiles and indexes": func(*rapid.T) { x.must(os.RemoveAll(filepath.Join(x.dir, "agents"))) },
		"tear the tail": func(t *rapid.T) {
			torn := rapid.SampledFrom([]string{`{"kind":"rec`, `{"kind":"read","through":"`, "\x00\x00"}).Draw(t, "torn")
			x.edit(func(lines [][]byte) [][]byte { return append(lines, []byte(torn)) })
		},
		"outgrow the saved index": func(t *rapid.T) {
			if info, _ := os.Stat(x.mesh.LogPath("bob")); info.Size() > 200_000 || rapid.IntRange(0, 3).Draw(t, "seldom") < 3 {
				t.Skip("a long log slows every later step")
			}
			x.edit(func(lines [][]byte) [][]byte { return append(lines, bytes.Repeat([]byte("#"), 270_000), []byte("\n")) })
		},
		"insert junk": func(t *rapid.T) {
			junk := rapid.SampledFrom([]string{"\n", "junk\n", `{"kind":"read"}` + "\n", `{"kind":"received"}` + "\n", `{"kind":"new"}` + "\n"}).Draw(t, "junk")
			x.edit(func(lines [][]byte) [][]byte {
				return slices.Insert(lines, rapid.IntRange(0, len(lines)-1).Draw(t, "line"), []byte(junk))
			})
		},
		"save with CRLF and a BOM": func(*rapid.T) {
			x.edit(func(lines [][]byte) [][]byte {
				for i, line := range lines {
					if text, whole := bytes.CutSuffix(line, []byte("\n")); whole {
						lines[i] = slices.Concat(bytes.TrimSuffix(text, []byte("\r")), []byte("\r\n"))
					}
				}
				lines[0] = append([]byte("\ufeff"), bytes.TrimPrefix(lines[0], []byte("\ufeff"))...)
				return lines
			})
		},
		"lose a message's line": func(t *rapid.T) {
			m := x.anyMessage(t)
			if m.out || x.lostSinceMark || x.lostUnnoticed {
				t.Skip("beyond what is promised")
			}
			inPlace := rapid.Bool().Draw(t, "overwritten in place")
			x.lostUnnoticed = inPlace && m.read
			x.edit(func(lines [][]byte) [][]byte {
				i := slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(`"id":"`+m.id)) })
				if inPlace {
					lines[i] = append(bytes.Repeat([]byte("#"), len(lines[i])-1), '\n')
					return lines
				}
				return slices.Delete(lines, i, i+1)
			})
			x.mail, x.lostSinceMark = slices.DeleteFunc(x.mail, func(other *modelMessage) bool { return other == m }), true
			x.must(x.fetch(mesh.Want{Peek: true}).Done(true))
		},
		"count": func(t *rapid.T) {
			other := x.open()
			defer other.Close()
			agent, err := other.View().Agent("bob")
			x.must(err)
			if unread := slices.DeleteFunc(slices.Clone(x.mail), func(m *modelMessage) bool { return m.read }); agent.Unread != len(unread) {
				t.Fatalf("another process counts %d unread, not %d", agent.Unread, len(unread))
			}
		},
	}
}

func TestTheMailboxFollowsItsModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		x := &mailboxModel{modelWorld: newModelWorld(t)}
		x.start()
		defer x.stop()
		t.Repeat(x.actions())
		x.fetch(mesh.Want{Peek: true})
	})
}

func TestHistoryPagesShowEachMessageOnce(t *testing.T) {
	t.Parallel()
	names := []string{"ann", "bob", "cyril", "dorothy"}
	rapid.Check(t, func(t *rapid.T) {
		w := newModelWorld(t)
		query := view.Query{
			Agent:  rapid.SampledFrom([]string{"", "", "ann"}).Draw(t, "agent"),
			Search: rapid.SampledFrom([]string{"", "", "needle"}).Draw(t, "search"),
		}
		// Only a message's first recipient gives it a place among all the logs.
		placed := map[string][]string{}
		send := func() (id, place string, wanted bool) {
			if rapid.IntRange(0, 2).Draw(t, "steady") == 0 {
				w.jumpClock(t)
			}
			from, text := rapid.SampledFrom(names).Draw(t, "from"), anyText(t)
			to := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "to")
			id = w.send(from, mesh.Draft{To: strings.Join(to, ","), Text: text})
			return id, cmp.Or(query.Agent, to[0]), (query.Agent == "" || from == query.Agent || slices.Contains(to, query.Agent)) &&
				strings.Contains(strings.ToLower(text), query.Search)
		}
		m := w.open()
		defer m.Close()
		_, err := m.Register(mesh.Project{}, mesh.Request{Name: "ann"})
		w.must(err)
		for range rapid.IntRange(0, 16).Draw(t, "messages") {
			if id, place, wanted := send(); wanted {
				placed[place] = append(placed[place], id)
			}
		}

		var shown []string
		for pages := 0; pages == 0 || query.Before != ""; pages++ {
			query.Limit = rapid.IntRange(1, 5).Draw(t, "limit")
			page, err := m.View().History(query)
			w.must(err)
			if len(page.Entries) > query.Limit || page.NextBefore != "" && len(page.Entries) < query.Limit {
				t.Fatalf("a page of %d has %d entries, and goes on at %q", query.Limit, len(page.Entries), page.NextBefore)
			}
			for _, entry := range page.Entries {
				if slices.Contains(shown, entry.ID) {
					t.Fatalf("page %d repeats %s", pages+1, entry.ID)
				}
				shown = append(shown, entry.ID)
			}
			query.Before = page.NextBefore
			if rapid.IntRange(0, 3).Draw(t, "quiet between pages") == 0 {
				send() // it may or may not show, but must not disturb the rest
			}
		}
		slices.Reverse(shown)
		for name, want := range placed {
			got := slices.DeleteFunc(slices.Clone(shown), func(id string) bool { return !slices.Contains(want, id) })
			if !slices.Equal(got, want) {
				t.Fatalf("the pages give %s's messages as %v, not %v", name, got, want)
			}
		}
	})
}
