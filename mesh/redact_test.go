package mesh

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/mailbox"
	"earshot/mesh/view"
)

const secret = "the key is \"hunter2\"\nkeep it safe"

// files returns the content of each file in the folder.
func (st stage) files() map[string]string {
	files := map[string]string{}
	st.ok(filepath.WalkDir(st.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}

func (st stage) redact(ids ...string) Redaction {
	st.Helper()
	result, err := st.restarted().Redact(ids)
	st.ok(err)
	st.holdsNoSecret()
	return result
}

func (st stage) holdsNoSecret() {
	st.Helper()
	for path, content := range st.files() {
		if strings.Contains(content, "hunter2") {
			st.Fatalf("%s still has the secret", path)
		}
	}
}

func TestRedactLeavesReadStateAndPagingAsTheyWere(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob, cat := st.join("ann"), st.join("bob"), st.join("cat")
		ids := st.say(ann, "bob,cat", "one", secret, "hunter2", "***", "five")
		st.ok(errorOf(bob.Ack(ids[:2])))
		page, err := st.View().History(view.Query{Limit: 2})
		st.ok(err)

		result := st.redact(strings.ToLower(ids[1]), ids[2], ids[2])
		st.same(result.IDs, ids[1], ids[2])
		st.same(result.Files, st.LogPath("ann"), st.LogPath("bob"), st.LogPath("cat"))
		st.same(st.history(view.Query{Before: page.NextBefore}), RedactedText, RedactedText, "one")
		st.same(st.read(bob), RedactedText, "***", "five")
		st.same(st.read(cat), "one", RedactedText, RedactedText, "***", "five")
		if damage, err := st.Check(); err != nil || len(damage) > 0 {
			t.Fatal(damage, err)
		}
	})
}

func TestRedactOfAnUnknownIDChangesNothing(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ids := st.say(st.guest("ann"), "bob", secret)
		before := st.files()
		_, err := st.Redact([]string{ids[0], "01KDB3V9QH00F8Z6T2M4X7C5NW"})
		st.refused(err, "no message 01KDB3V9QH00F8Z6T2M4X7C5NW")
		_, err = st.Redact([]string{ids[0], "../x"})
		st.refused(err, "not an id")
		if !maps.Equal(before, st.files()) {
			t.Fatal("the folder has changed")
		}
	})
}

func TestARedactedRequestStaysOpenAndOutOfEveryIndex(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ann, bob := st.join("ann"), st.join("bob")
		request := st.send(ann, Draft{To: "bob", Text: secret, ExpectReply: true})
		fillIndex := func() {
			st.say(ann, "bob", strings.Repeat("x", 300<<10))
			st.read(bob)
		}
		fillIndex()
		st.redact(request.ID)
		fillIndex()
		st.holdsNoSecret()
		open, err := st.View().RequestsSince("", time.Time{})
		st.ok(err)
		if len(open) != 1 || open[0].Text != RedactedText || !open[0].Read {
			t.Fatalf("%+v", open)
		}
		st.same(st.send(bob, Draft{To: "ann", Text: "done"}).Closed, request.ID)
	})
}

func TestRedactReachesRotatedLogsBadInputAndPings(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		id := st.say(st.guest("ann"), "bob", secret)[0]
		ping, err := st.Ping("ann", Project{}, "", strings.Repeat("é", 400)+" hunter2")
		st.ok(err)
		line := logs.Encode(mailbox.Record{Kind: mailbox.KindReceived, Message: Message{ID: id, Text: secret}})
		st.ok(st.link("near").SetAside("far", line, errors.New("it has no sender")))
		st.ok(os.Rename(st.LogPath("bob"), st.LogPath("bob")+".1"))
		st.ok(os.Mkdir(filepath.Join(st.dir, "old"), 0o700))
		st.ok(os.Rename(st.LogPath("ann"), filepath.Join(st.dir, "old", "ann.jsonl")))
		st.ok(os.WriteFile(st.LogPath("bob")+".2.gz", nil, 0o600))

		st.same(st.redact(id, ping.ID).Compressed, st.LogPath("bob")+".2.gz")
		pings, err := st.View().Pings(view.PingQuery{Limit: 5})
		if err != nil || len(pings) != 1 || pings[0].Summary != RedactedText {
			t.Fatal(pings, err)
		}
	})
}

func TestAShortPingReadsAsRedacted(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		_, err := st.Ping("ann", Project{}, "", "***")
		st.ok(err)
		ping, err := st.Ping("ann", Project{}, "", "pw123")
		st.ok(err)
		st.redact(ping.ID)

		pings, err := st.View().Pings(view.PingQuery{})
		st.ok(err)
		st.same([]string{pings[0].Summary, pings[1].Summary}, RedactedText, "***")
		shown, _, err := st.lastEvents(Changes, 2)
		st.ok(err)
		st.same([]string{shown[0].Ping.Summary, shown[1].Ping.Summary}, "***", RedactedText)
	})
}

func TestRedactLeavesALogOfANewerFormatAloneAndSaysSo(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		ids := st.say(st.guest("ann"), "bob", secret)
		st.edit("bob", func(log string) string { return strings.Replace(log, `"v":1`, `"v":2`, 1) })
		before := st.files()[st.LogPath("bob")]
		result, err := st.Redact(ids)
		if !errors.Is(err, mailbox.ErrNewerFormat) || st.files()[st.LogPath("bob")] != before {
			t.Fatal(err)
		}
		st.same(result.Files, st.LogPath("ann"))
	})
}

func describeEvents(events []view.Event) (described []string) {
	for _, event := range events {
		switch {
		case event.Entry != nil:
			described = append(described, event.Entry.Text)
		case event.Redacted != "":
			described = append(described, "-"+event.Redacted)
		}
	}
	return described
}

func TestAFeedGoesOnPastARedaction(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		feed := st.feed("")
		next := func() []string {
			events, err := feed.Next()
			st.ok(err)
			return describeEvents(events)
		}
		id := st.say(st.guest("ann"), "bob", secret)[0]
		st.same(next(), secret)
		// A feed that took the log for a restored one would drop this, for its low id.
		late := Message{ID: strings.Repeat("0", 26), From: "eve@far", To: "bob", Text: "late"}
		st.ok(st.mail.AppendLines("bob", logs.Encode(mailbox.Record{Kind: mailbox.KindReceived, Message: late})))
		st.redact(id)
		st.same(slices.Sorted(slices.Values(next())), "-"+id, "-"+id, "late")
		st.same(next())
	})
}

func TestAFollowerGoesOnPastARedaction(t *testing.T) {
	st := openStage(t, t.TempDir(), Options{})
	ann := st.guest("ann")
	id := st.say(ann, "bob", secret)[0]
	_, live, err := st.Follow(t.Context(), "bob", 5, time.Millisecond)
	st.ok(err)
	next := func() []string { return describeEvents([]view.Event{<-live}) }
	short := st.say(ann, "bob", "hunter2")[0]
	st.same(next(), "hunter2")

	st.redact(id, short)
	st.say(ann, "bob", "after")
	st.same(slices.Concat(next(), next(), next()), "-"+id, "-"+short, "after")
	past, _, err := st.Follow(t.Context(), "bob", 3, time.Millisecond)
	st.ok(err)
	st.same(describeEvents(past), RedactedText, RedactedText, "after")
}

func TestALinkGoesOnPastARedactionOnEitherSide(t *testing.T) {
	onStage(t, Options{}, func(st stage) {
		c := cross(st)
		ann := st.guest("ann")
		crossed := st.say(ann, "bob@far", secret)[0]
		c.flush()
		waiting := st.say(ann, "bob@far", strings.Repeat("\x01", MaxText-10)+"hunter2")[0]
		st.redact(crossed, waiting)
		c.far.redact(crossed)
		st.say(ann, "bob@far", "after")
		c.flush()
		st.same(c.arrived(), RedactedText, RedactedText, "after")
		c.far.holdsNoSecret()
	})
}
