package seeded

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryRunTriesTheSameCases(t *testing.T) {
	if os.Getenv("RAPID_SEED") != "" {
		t.Skip("the seed is chosen from outside")
	}
	cases := func() (drawn []int) {
		rapid.Check(t, func(t *rapid.T) { drawn = append(drawn, rapid.Int().Draw(t, "n")) })
		return drawn
	}
	first := cases()
	second := cases()
	if len(first) == 0 || !slices.Equal(first, second) {
		t.Errorf("one run tried %v, and the next %v", first, second)
	}
}

func TestEveryPackageWithPropertyTestsIsSeeded(t *testing.T) {
	for dir, imports := range testImports(t) {
		if dir != "internal/seeded" && imports["pgregory.net/rapid"] && !imports["earshot/internal/seeded"] {
			t.Errorf(`the tests in %s use rapid: add import _ "earshot/internal/seeded" to one of them`, dir)
		}
	}
}

// testImports returns what the tests in each folder of the module import.
func testImports(t *testing.T) map[string]map[string]bool {
	module := os.DirFS("../..")
	imports := map[string]map[string]bool{}
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		dir := path.Dir(name)
		if imports[dir] == nil {
			imports[dir] = map[string]bool{}
		}
		for _, spec := range file.Imports {
			imports[dir][strings.Trim(spec.Path.Value, `"`)] = true
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}
