// Package released keeps the promise that whatever the last release offered goes on working.
//
// testdata holds a record of that release, so the check needs no git history. Additions pass.
// To record a later release, run these tests with -record and its binary in EARSHOT_TEST_BINARY.
package released

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"earshot/cmd/internal/testenv"
)

var record = flag.Bool("record", false, "record what the binary offers, in place of checking it")

func TestMain(m *testing.M) { testenv.Main(m) }

// recorded returns a file of the record. With -record, it first replaces the file with current.
func recorded(t *testing.T, name, current string) string {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *record {
		testenv.Must(t, os.WriteFile(path, []byte(current), 0o600))
	}
	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	return string(content)
}
