package released

import (
	"cmp"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"earshot/cmd/internal/testenv"
)

var publicPackages = []string{"logs", "watch", "mesh", "tmuxctl"}

func TestTheGoAPIStays(t *testing.T) {
	e := testenv.New(t)
	compiled := compiledPackages(e, cmp.Or(*recordFrom, "../../../.."))
	for _, name := range publicPackages {
		t.Run(name, func(t *testing.T) {
			pkg, err := compiled.Import("earshot/" + name)
			testenv.Must(t, err)
			current := stubOf(pkg)
			release := recorded(t, name+".api", current)
			for _, change := range breaks(t, compiled, release, current) {
				t.Errorf("package %s: %s", name, change)
			}
		})
	}
}

// compiledPackages returns an importer of the public packages in a module's folder, and of all that they import.
func compiledPackages(e *testenv.Env, module string) types.Importer {
	list := exec.Command("go", "list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}")
	for _, name := range publicPackages {
		list.Args = append(list.Args, "./"+name)
	}
	list.Dir = module
	listed := e.Finish(list)
	if listed.Code != 0 {
		e.T.Fatal(listed.Stderr)
	}
	files := map[string]string{}
	for line := range strings.Lines(listed.Stdout) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})
}

// breaks lists the changes between two stubs that could stop a user's program from compiling.
func breaks(t *testing.T, imports types.Importer, release, current string) []string {
	t.Helper()
	report := apidiff.Changes(typeCheck(t, imports, "stub", release), typeCheck(t, imports, "stub", current))
	var messages []string
	for _, change := range report.Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func typeCheck(t *testing.T, imports types.Importer, path, source string) *types.Package {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", source, 0)
	testenv.Must(t, err)
	config := types.Config{Importer: imports, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, positions, []*ast.File{file}, nil)
	testenv.Must(t, err)
	return pkg
}

// onlyImport is an importer of one package.
type onlyImport struct{ pkg *types.Package }

func (o onlyImport) Import(string) (*types.Package, error) { return o.pkg, nil }

func TestTheCheckSeesThroughAnAlias(t *testing.T) {
	const (
		parcel = "type Parcel struct{ ID string; Size int }\n"
		link   = "type Link struct{ count int }\n"
		next   = "func (*Link) Next() []Parcel\n"
		moved  = `import "earshot/mesh/internal/replica"
			type Parcel = replica.Parcel
			type Link = replica.Link
			func Open() (*Link, error)`
	)
	release := stubOf(typeCheck(t, nil, "earshot/mesh", "package mesh\n"+parcel+link+next+"func Open() (*Link, error)"))
	for _, c := range []struct{ name, replica, mesh, want string }{
		{name: "a move", replica: parcel + link + next, mesh: moved},
		{name: "a move and a new name", replica: parcel + strings.ReplaceAll(link+next, "Link", "Peer"), mesh: strings.Replace(moved, "replica.Link", "replica.Peer", 1)},
		{name: "additions", replica: parcel + link + next + "func (Link) Close()", mesh: moved + "\ntype Set[T comparable] map[T]bool\nfunc (Set[E]) Has(E) bool"},
		{name: "a lost method", replica: parcel + link, mesh: moved, want: "(*Link).Next: removed"},
		{name: "a lost field", replica: "type Parcel struct{ ID string }\n" + link + next, mesh: moved, want: "Parcel.Size: removed"},
		{name: "a lost function", replica: parcel + link + next, mesh: strings.Replace(moved, "Open", "open", 1), want: "Open: removed"},
		{name: "a twin of a public type", replica: parcel + link + next, mesh: strings.Replace(moved, "Parcel = ", "Parcel ", 1), want: "(*Link).Next: changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			replica := typeCheck(t, nil, "earshot/mesh/internal/replica", "package replica\n"+c.replica)
			imports := onlyImport{pkg: replica}
			current := stubOf(typeCheck(t, imports, "earshot/mesh", "package mesh\n"+c.mesh))
			got := breaks(t, imports, release, current)
			wanted := func(message string) bool { return strings.HasPrefix(message, c.want) }
			if c.want == "" && len(got) > 0 || c.want != "" && !slices.ContainsFunc(got, wanted) {
				t.Errorf("got %q, want %q, for:\n%s", got, c.want, current)
			}
		})
	}
}
