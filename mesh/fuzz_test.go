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

// FuzzLog puts anything at all before a message, which must still come, and only once.
func FuzzLog(f *testing.F) {
	const (
		a = `{"kind":"received","id":"A","time":"2026-01-02T03:04:05Z","from":"ann","to":"bob","text":"a"}` + "\n"
		b = `{"kind":"received","id":"B","from":"cy@far","to":"*","text":"b","reply_to":"A","thread":"A","quiet":true,"first":"ann"}` + "\r\n"
		// last follows the fuzzed part.
		lastID = "01JZZZZZZZZZZZZZZZZZZZLAST"
		last   = "\n" + `{"kind":"received","id":"` + lastID + `","from":"ann","to":"bob","text":"last"}` + "\n"
	)
	f.Add(`{"kind":"log","v":1,"log_id":"X"}` + "\n" + a + b + `{"kind":"rec`)
	f.Add(a + b + `{"kind":"read","through":"A","offset":0,"next":"B"}`)
	f.Add(a + b + a + `{"kind":"read","offset":0,"also":["B"]}`)
	f.Add("\ufeff" + b + `{"kind":"read","through":"A","offset":-9223372036854775808,"last":true}` + "\n" + a)
	f.Add(a + `{"kind":"read","through":"A","offset":9223372036854775807}` + "\n" + `{"kind":"sent","id":"C","from":"bob","to":"bob,x","text":"c","recipients":["bob","x"]}`)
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

		page, err := m.History(mesh.Query{Limit: 1})
		must(err)
		if len(page.Entries) != 1 || page.Entries[0].ID != lastID || !slices.Equal(page.Entries[0].UnreadBy, []string{"bob"}) {
			t.Fatalf("the history begins with %+v", page.Entries)
		}
		_, err = m.History(mesh.Query{Before: page.NextBefore})
		must(err)
		_, err = m.Check()
		must(err)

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
	})
}
