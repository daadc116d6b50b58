package configfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type sampleHandler struct {
	Name    string `json:"name"`
	Timeout int    `json:"timeout,omitempty"`
}

type sampleGroup struct {
	Hooks []sampleHandler `json:"hooks"`
}

func TestRemovingTOMLItemsGivesBackTheSameBytes(t *testing.T) {
	path := Path{"a", "list"}
	plain := []any{"one", "two"}
	tables := []any{sampleGroup{[]sampleHandler{{"one", 3}}}, sampleGroup{[]sampleHandler{{"two", 5}}}}
	for text, itemSets := range map[string][][]any{
		"x = 1":                                    {plain, tables},
		"[a]\r\nother = 1 # why\r\n":               {plain, tables},
		"[a]\nlist = []\n":                         {plain, tables},
		"a.list = [\"theirs\"] # why\n":            {plain, tables},
		"[a]\nlist = [\n  # why\n  'x',\n]\n[b]\n": {plain, tables},
		"[[a.list]]\n[[a.list.hooks]]\nname = 'theirs'\n\n[b]\n": {tables},
	} {
		for _, items := range itemSets {
			f := FromText("x.toml", text)
			if err := errors.Join(f.AddItem(path, items[0]), f.AddItem(path, items[1])); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			added := f.Text()
			if !strings.Contains(added, "'two'") || strings.Contains(added, ".0") {
				t.Errorf("%q became %q", text, added)
			}
			if err := errors.Join(f.RemoveItem(path, items[1]), f.RemoveItem(path, items[0])); err != nil || f.Text() != text {
				t.Errorf("%q became %q and then %q (%v)", text, added, f.Text(), err)
			}
		}
	}
}

func TestAPathLeadsThroughLists(t *testing.T) {
	const first = "[[on]]\n[[on.hooks]]\nname = 'a'\n[[on]]\n"
	for name, texts := range map[string][2]string{
		"x.json": {
			`{"on": [{"hooks": [{"name": "a"}]}, {"hooks": [{"name": "b"}, {"name": "c" /* why */}]}]}`,
			`{"on": [{"hooks": [{"name": "a"}]}, {"hooks": [ {"name": "d" /* why */}]}]}`,
		},
		"x.toml": {
			first + "[[on.hooks]]\nname = 'b'\n[[on.hooks]]\nname = \"c\" # why\n",
			first + "[[on.hooks]]\nname = \"d\" # why\n",
		},
	} {
		f := FromText(name, texts[0])
		hooks := Path{"on"}.Item(1).Child("hooks")
		if err := errors.Join(f.Set(hooks.Item(1).Child("name"), "d"), f.RemoveAt(hooks, 0)); err != nil || f.Text() != texts[1] {
			t.Errorf("%s became %q (%v)", name, f.Text(), err)
		}
	}
}

func TestABatchSavesAllOrNone(t *testing.T) {
	dir := t.TempDir()
	old, created, raced := filepath.Join(dir, "old.json"), filepath.Join(dir, "new.json"), filepath.Join(dir, "raced.json")
	err := errors.Join(os.WriteFile(old, []byte("{}"), 0o600), os.WriteFile(raced, []byte("{}"), 0o600))
	var batch Batch
	for _, name := range []string{old, created, raced} {
		f, _ := batch.Load(name)
		err = errors.Join(err, f.Set(Path{"a"}, 1))
	}
	if err := errors.Join(err, os.WriteFile(raced, []byte(`{"b": 2}`), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := batch.Save(); !errors.Is(err, ErrChanged) {
		t.Errorf("Save gave %v", err)
	}
	content, _ := os.ReadFile(old)
	if _, err := os.Stat(created); err == nil || string(content) != "{}" {
		t.Errorf("the old file holds %q, and the new one: %v", content, err)
	}
}
