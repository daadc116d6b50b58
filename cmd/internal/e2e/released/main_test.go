// Package released keeps the promise that whatever the last release offered goes on working.
//
// testdata holds a record of that release, so the check needs no git history. Additions pass.
// To record a later release, set RELEASE in the Makefile and run `make record-release`.
// With the build tag full, the release's own binary also runs beside this one.
package released

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"earshot/cmd/internal/testenv"
)

var recordFrom = flag.String("record", "", "record the release whose source is in this `folder`; EARSHOT_TEST_BINARY names its binary")

func TestMain(m *testing.M) { testenv.Main(m) }

// recorded returns a file of the record. With -record, it first replaces the file with current.
func recorded(t *testing.T, name, current string) string {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *recordFrom != "" {
		testenv.Must(t, os.WriteFile(path, []byte(current), 0o600))
	}
	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	return string(content)
}
