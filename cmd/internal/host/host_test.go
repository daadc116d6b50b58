package host

import (
	"testing"

	"earshot/cmd/internal/cli"
	"earshot/mesh"
)

func TestABellInPlaceOfTheCLIsOwnKeepsWhatIsKnownOfItsHooks(t *testing.T) {
	own := func(Client) Host {
		return Host{Route: mesh.Route{Name: "own", Hooks: mesh.Hooks{ReportsEveryEnd: true}}}
	}
	all := CLIs{{Info: &cli.Info{Name: "some"}, Client: "some", Host: own}}
	client := Client{Open: t.Context(), Name: "some", Parent: true, Program: &BellProgram{Path: "ring"}}
	if route := all.Identify(client).Route; route.Name == "own" || !route.ReportsEveryEnd {
		t.Errorf("the route is %+v", route)
	}
}
