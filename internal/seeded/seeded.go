// Package seeded makes property tests repeatable. Every package whose tests use rapid imports it:
//
//	import _ "earshot/internal/seeded"
//
// They then try the same cases on every run, so a failure comes from a change and not from luck.
// RAPID_SEED or -rapid.seed chooses another seed, and 0 a random one, as `make fuzz` does.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") != "" {
		return
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
