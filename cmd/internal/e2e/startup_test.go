package e2e

import (
	"fmt"
	"strings"
	"testing"

	"earshot/cmd/internal/testenv"
)

// Every command, and every hook that is a command, pays for all that is done before main.
func TestOurPackagesDoLittleAtStartUp(t *testing.T) {
	t.Parallel()
	const mostBytes = 8 << 10 // two or three regexps
	trace := testenv.New(t).With("GODEBUG=inittrace=1").Try("--version").Stderr
	seen := 0
	for line := range strings.Lines(trace) {
		var pkg, began, took string
		var bytes int
		_, err := fmt.Sscanf(line, "init %s %s ms, %s ms clock, %d bytes", &pkg, &began, &took, &bytes)
		if err != nil || pkg != "main" && !strings.HasPrefix(pkg, "earshot/") {
			continue
		}
		seen++
		if bytes > mostBytes {
			t.Errorf("%s allocates %d bytes at every start, and may take %d: use lazy.Regexp or sync.OnceValue", pkg, bytes, mostBytes)
		}
	}
	if seen == 0 {
		t.Fatalf("none of our packages is in the trace:\n%s", trace)
	}
}
