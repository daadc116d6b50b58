package mesh_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"earshot/mesh"
	"earshot/mesh/view"
)

// FuzzName checks that whatever passes for a name has one spelling, and is safe as a file's name and on a screen.
func FuzzName(f *testing.F) {
	for _, seed := range []string{"bob", " @Code Reviewer\r\n", "\ufeffann@Laptop", "../x", "CON.txt", "e\u0301", "İ", "审查", "a\u202eb", "all", "a" + strings.Repeat("\u0301", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		name, err := mesh.ParseName(written)
		if err != nil && (!errors.Is(err, mesh.ErrRefused) || len(err.Error()) > 1000 || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
			t.Errorf("%q is refused badly: %q", written, err)
		}
		for _, name := range []string{name, mesh.NameLike(written)} {
			if name == "" {
				continue
			}
			if again, err := mesh.ParseName(name); again != name {
				t.Errorf("%+q became %+q, and then %+q (%v)", written, name, again, err)
			}
			unsafe := func(r rune) bool {
				return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune(`/\:*?"'<>|,;$#`, r)
			}
			if !utf8.ValidString(name) || len(name) > 192 || strings.ContainsFunc(name, unsafe) || strings.ContainsAny(name[:1], ".-@") {
				t.Errorf("%+q became the unsafe name %+q", written, name)
			}
		}
	})
}

// FuzzLog puts anything at all before a request, which must still come, only once, and be open until it is answered.
func FuzzLog(f *testing.F) {
	const (
		a = `{"kind":"received","id":"A","time":"2026-01-02T03:04:05Z","from":"ann","to":"bob","text":"a"}` + "\n"
		b = `{"kind":"received","id":"B","from":"cy@far","to":"*","text":"b","reply_to":"A","thread":"A","quiet":true,"first":"ann"}` + "\r\n"
		// These are dated so that they never lapse.
		owed  = `{"kind":"received","id":"Q","time":"2999-01-01T00:00:00Z","from":"ann","to":"bob","text":"q","expect_reply":true,"project":"shop"}` + "\n"
		asked = `{"kind":"sent","id":"R","time":"2999-01-01T00:00:00Z","from":"bob","to":"ann,bob","text":"r","expect_reply":true,"recipients":["ann","bob"],"asked":["ann","bob"],"late":99}` + "\n"
		// last follows the fuzzed part.
		lastID = "01JZZZZZZZZZZZZZZZZZZZLAST"
		last   = "\n" + `{"kind":"received","id":"` + lastID + `","time":"2999-01-01T00:00:00Z","from":"ann","to":"bob","text":"last","expect_reply":true}` + "\n"
		answer = `{"kind":"sent","id":"Z","from":"bob","to":"ann","text":"done","reply_to":"` + lastID + `","thread":"` + lastID + `","recipients":["ann"]}` + "\n"
	)
	f.Add(`{"kind":"log","v":1,"log_id":"X"}` + "\n" + a + b + `{"kind":"rec`)
	f.Add(a + b + `{"kind":"read","through":"A","offset":0,"next":"B"}`)
	f.Add(a + b + a + `{"kind":"read","offset":0,"also":["B"]}`)
	f.Add("\ufeff" + b + `{"kind":"read","through":"A","offset":-9223372036854775808,"last":true}` + "\n" + a)
	f.Add(a + `{"kind":"read","through":"A","offset":9223372036854775807}` + "\n" + `{"kind":"sent","id":"C","from":"bob","to":"bob,x","text":"c","recipients":["bob","x"]}`)
	f.Add(owed + a + `{"kind":"sent","id":"S","from":"bob","to":"ann","text":"s","reply_to":"Q","thread":"Q","recipients":["ann"]}`)
	f.Add(owed + `{"kind":"received","id":"W","from":"ann","to":"bob","text":"[earshot] w","reply_to":"Q","thread":"Q","quiet":true,"notice":"withdrawn"}`)
	f.Add(`{"kind":"received","id":"S","from":"ann","to":"bob","text":"early","reply_to":"R","thread":"R"}` + "\n" + asked + owed)
	f.Add(asked + strings.Replace(owed, `"Q","time":"2999-01-01T00:00:00Z","from":"ann"`, `"R","time":"2999-01-01T00:00:00Z","from":"bob"`, 1) +
		`{"kind":"received","id":"N","from":"ann","to":"bob","text":"[earshot] n","reply_to":"R","thread":"R","notice":"idle"}`)
	f.Add(strings.Replace(owed, `"q"`, `"***"`, 1) + `{"kind":"redacting","of":"Q"}` + "\n" + `{"kind":"redacted","of":"Q"}`)
	f.Add(strings.Replace(owed, `"q"`, `"[redacted]  "`, 1) + `{"kind":"ask","id":"K","from":"bob","to":"codex","text":"k","fork":true,"kept":{"cli":"codex","session":"s"}}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, before string) {
		must := func(err error) {
			t.Helper()
			if err != nil && strings.Contains(err.Error(), "upgrade earshot") {
				t.Skip("a newer format is refused")
			} else if err != nil {
				t.Fatal(err)
			}
		}
		if strings.Contains(before, lastID) {
			t.Skip("a mark may name the message")
		}
		m, err := mesh.Open(dir, mesh.Options{})
		must(err)
		defer m.Close()
		must(os.MkdirAll(filepath.Dir(m.LogPath("bob")), 0o700))
		must(os.WriteFile(m.LogPath("bob"), []byte(before+last), 0o600))

		page, err := m.View().History(view.Query{Limit: 1})
		must(err)
		if len(page.Entries) != 1 || page.Entries[0].ID != lastID || !slices.Equal(page.Entries[0].UnreadBy, []string{"bob"}) {
			t.Fatalf("the history begins with %+v", page.Entries)
		}
		_, err = m.View().History(view.Query{Before: page.NextBefore})
		must(err)
		_, err = m.Check()
		must(err)

		expectLastOpen := func(read bool) (earlier []view.OpenRequest) {
			t.Helper()
			open, err := m.View().Owed("bob")
			must(err)
			i := slices.IndexFunc(open, func(request view.OpenRequest) bool { return request.ID == lastID })
			if i < 0 || i != len(open)-1 || open[i].Read != read || open[i].Text != "last" {
				t.Fatalf("the open requests are %+v", open)
			}
			return open[:i]
		}
		expectLastOpen(false)

		bob, err := m.Guest("bob")
		must(err)
		var got []string
		for range strings.Count(before, "\n") + 3 {
			batch, err := bob.Fetch(t.Context(), mesh.Want{Limit: 1})
			must(err)
			must(batch.Done(true))
			if len(batch.Messages) == 0 {
				break
			}
			got = append(got, batch.Messages[0].ID)
		}
		if len(got) == 0 || slices.Index(got, lastID) != len(got)-1 {
			t.Fatalf("the fetches returned %q", got)
		}

		earlier := expectLastOpen(true)
		log, err := os.ReadFile(m.LogPath("bob"))
		must(err)
		must(os.WriteFile(m.LogPath("bob"), append(log, answer...), 0o600))
		// One that has followed the log must agree with one that reads it for the first time.
		newcomer, err := mesh.Open(dir, mesh.Options{})
		must(err)
		defer newcomer.Close()
		for _, reader := range []*mesh.Mesh{m, newcomer} {
			open, err := reader.View().Owed("bob")
			must(err)
			if !slices.EqualFunc(open, earlier, func(a, b view.OpenRequest) bool { return a.ID == b.ID && a.Read == b.Read && a.Text == b.Text }) {
				t.Fatalf("after the answer, %+v are open, want %+v", open, earlier)
			}
		}
	})
}
