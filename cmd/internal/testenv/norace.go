//go:build !race

package testenv

// Like a release, the binary under test has no cgo, whose threads have stacks of megabytes.
const (
	raceFlag = "-race=false"
	cgo      = "0"
)
