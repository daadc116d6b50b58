// Package internal_test checks the layers that docs/architecture.md describes.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport lists all of earshot that a package may import. The longest path that fits a package counts.
var mayImport = map[string][]string{
	"internal":               {},
	"logs":                   {"logs/confined"},
	"watch":                  {"logs", "logs/confined"},
	"tmuxctl":                {},
	"mesh/mail":              {},
	"mesh/internal/ident":    {"internal/", "logs/confined", "mesh/mail", "mesh/internal/fault"},
	"mesh/internal/agent":    {"mesh/mail", "mesh/internal/ident"},
	"mesh/internal/alerts":   {},
	"mesh/internal/watchdog": {"mesh/mail", "mesh/internal/ident", "mesh/internal/agent"},
	"mesh/internal/mailbox":  {"logs", "logs/confined", "mesh/mail", "mesh/internal/ident", "mesh/internal/fault"},
	"mesh/internal/presence": {"logs", "logs/confined", "mesh/mail", "mesh/internal/ident", "mesh/internal/fault", "mesh/internal/agent", "mesh/internal/alerts"},
	"mesh/view":              {"logs", "watch", "mesh/mail", "mesh/internal/ident", "mesh/internal/fault", "mesh/internal/agent", "mesh/internal/mailbox", "mesh/internal/presence"},
	"mesh":                   {"internal/", "logs", "logs/confined", "watch", "mesh/"},

	"cmd/internal/configfile": {},
	"cmd/internal/process":    {},
	"cmd/internal/control":    {"mesh", "internal/clock", "cmd/internal/render", "cmd/internal/state", "cmd/internal/control"},
	"cmd/internal/cli":        forCLIs(),
	"cmd/internal/host":       forCLIs("tmuxctl"),
	"cmd/internal/setup":      forCLIs("cmd/internal/host"),
	"cmd/internal/ask":        forCLIs("cmd/internal/render"),
	"cmd/internal/plugin":     forCLIs("cmd/internal/host", "cmd/internal/setup"),
	"cmd/internal/launch":     forCLIs("cmd/internal/pane", "cmd/internal/render", "logs/confined", "tmuxctl"),
	"cmd/internal/team":       forCLIs("cmd/internal/launch", "cmd/internal/render", "cmd/internal/clis", "cmd/internal/clis/adapter", "internal/typo"),
	"cmd/internal/clis":       forCLIs("cmd/internal/host", "cmd/internal/setup", "cmd/internal/ask", "cmd/internal/clis/"),
	eachCLI:                   forCLIs("cmd/internal/host", "cmd/internal/setup", "cmd/internal/ask", "cmd/internal/plugin", "cmd/internal/clis/adapter"),
}

const anyoneMayImport = "internal/lazy"

// eachCLI stands for the packages below clis. The CLIs of one family share a package, so none imports another.
const eachCLI = "cmd/internal/clis/*"

// forCLIs adds to what all may import that deal with agent CLIs.
func forCLIs(more ...string) []string {
	for _, name := range []string{"cli", "configfile", "control", "process", "refusal", "state"} {
		more = append(more, "cmd/internal/"+name)
	}
	return append(more, "internal/clock", "logs", "mesh", "mesh/mail")
}

// pure lists the packages of rules, and pureImports all of the standard library that they may use.
var (
	pure        = []string{"mesh/internal/agent", "mesh/internal/alerts", "mesh/internal/watchdog"}
	pureImports = []string{"cmp", "context", "errors", "fmt", "hash/crc32", "maps", "math", "slices", "strings", "time"}
	clockCalls  = []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTicker", "NewTimer"}
)

// eachSource visits the files that are no tests, each with its package's path.
func eachSource(t *testing.T, visit func(pkg string, file *ast.File)) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "../"), file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func importsOf(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

func TestEachLayerImportsOnlyThoseBelowIt(t *testing.T) {
	eachSource(t, func(pkg string, file *ast.File) {
		layer := pkg
		if isCLI(pkg) {
			layer = eachCLI
		}
		for mayImport[layer] == nil && layer != "." {
			layer = filepath.ToSlash(filepath.Dir(layer))
		}
		for _, path := range importsOf(file) {
			own, isOwn := strings.CutPrefix(path, "earshot/")
			allows := func(allowed string) bool {
				return own == allowed || strings.HasSuffix(allowed, "/") && strings.HasPrefix(own, allowed)
			}
			if isOwn && layer != "." && own != anyoneMayImport && !slices.ContainsFunc(mayImport[layer], allows) {
				t.Errorf("%s imports %s", pkg, own)
			}
		}
	})
}

func TestTheRulesHaveNoIOClockOrGoroutine(t *testing.T) {
	checked := map[string]bool{}
	eachSource(t, func(pkg string, file *ast.File) {
		if !slices.Contains(pure, pkg) {
			return
		}
		checked[pkg] = true
		for _, path := range importsOf(file) {
			if !strings.HasPrefix(path, "earshot/") && !slices.Contains(pureImports, path) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine", pkg)
			case *ast.SelectorExpr:
				if from, isName := node.X.(*ast.Ident); isName && from.Name == "time" && slices.Contains(clockCalls, node.Sel.Name) {
					t.Errorf("%s calls time.%s", pkg, node.Sel.Name)
				}
			}
		}
	})
	if len(checked) != len(pure) {
		t.Errorf("only %v were found", checked)
	}
}

func isCLI(pkg string) bool {
	return strings.HasPrefix(pkg, strings.TrimSuffix(eachCLI, "*"))
}

// A CLI's package translates. Without a way to a mesh or a session, it can read no mail and so decide nothing.
func TestACLIsPackageHoldsNoRule(t *testing.T) {
	checked := 0
	eachSource(t, func(pkg string, file *ast.File) {
		if !isCLI(pkg) {
			return
		}
		checked++
		for node := range ast.Preorder(file) {
			if used, isSelector := node.(*ast.SelectorExpr); isSelector && slices.Contains(waysToMail, types.ExprString(used)) {
				t.Errorf("%s uses %s", pkg, types.ExprString(used))
			}
		}
	})
	if checked == 0 {
		t.Error("no CLI's package was found")
	}
}

var waysToMail = []string{"mesh.Open", "mesh.Mesh", "mesh.Session", "mesh.Message", "mail.Message", "logs.OpenPath", "logs.NewFolder", "ask.Asker"}
