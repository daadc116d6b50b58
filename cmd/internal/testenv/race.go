//go:build race

package testenv

// The binary under test is watched for races whenever the tests are.
const (
	raceFlag = "-race=true"
	cgo      = "1"
)
