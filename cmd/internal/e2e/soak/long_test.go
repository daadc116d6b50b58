//go:build unix && full

package soak

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestLongSoak(t *testing.T) {
	run(t, testenv.Binary, plan{messages: 100_000, attacks: 1000, longStops: true, backlog: 100_000, requests: true}).mustBeClean(t)
}

// With so few other messages, many of the attacks hit an asker or a worker.
func TestRequestSoak(t *testing.T) {
	run(t, testenv.Binary, plan{messages: 4000, attacks: 200, requests: true}).mustBeClean(t)
}

// A checker that has never failed proves nothing.
func TestTheCheckerCatchesABrokenBuild(t *testing.T) {
	for _, c := range []struct {
		broken, pkg string
		// stubs holds a statement to put first in each of the named functions.
		stubs  map[string]string
		breach string
	}{
		{"seal", "logs", map[string]string{"prepare": "return nil"}, lost},
		{"lock", "logs", map[string]string{"acquire": "return nil, f.dir.MkdirAll()", "Stands": "return true"}, repeated},
		{"mark", "mesh/internal/mailbox", map[string]string{"MarkRead": "return nil"}, repeated},
	} {
		t.Run(c.broken, func(t *testing.T) {
			mutant := buildMutant(t, c.pkg, c.stubs)
			for range 5 { // a race may not show at once
				if v := run(t, mutant, plan{messages: 2000, attacks: 50}); v.breaches[c.breach] != nil {
					t.Logf("the checker found:\n%v", v)
					return
				}
			}
			t.Errorf("with the %s broken, the checker found nothing %s", c.broken, c.breach)
		})
	}
}

// buildMutant builds earshot from an overlay, so that the product needs no switch that breaks it.
func buildMutant(t *testing.T, pkg string, stubs map[string]string) string {
	dir, err := filepath.Abs(filepath.Join("../../../..", pkg))
	testenv.Must(t, err)
	sources, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	out, changed, stubbed := t.TempDir(), map[string]string{}, 0
	for _, path := range sources {
		source, err := os.ReadFile(path)
		testenv.Must(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
		testenv.Must(t, err)
		for _, declaration := range slices.Backward(file.Decls) {
			if f, ok := declaration.(*ast.FuncDecl); ok && stubs[f.Name.Name] != "" && !strings.HasSuffix(path, "_test.go") {
				source = slices.Insert(source, int(f.Body.Lbrace-file.FileStart)+1, []byte(stubs[f.Name.Name]+";")...)
				changed[path], stubbed = filepath.Join(out, filepath.Base(path)), stubbed+1
				testenv.Must(t, os.WriteFile(changed[path], source, 0o600))
			}
		}
	}
	if stubbed != len(stubs) {
		t.Fatalf("%s no longer has one function for each of %v: bring this test up to date", pkg, stubs)
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{changed})
	testenv.Must(t, os.WriteFile(filepath.Join(out, "overlay.json"), overlay, 0o600))
	mutant := filepath.Join(out, "earshot")
	if said, err := exec.Command("go", "build", "-overlay", filepath.Join(out, "overlay.json"), "-o", mutant, "earshot/cmd/earshot").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return mutant
}
