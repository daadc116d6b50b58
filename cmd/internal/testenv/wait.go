package testenv

import (
	"testing"
	"time"
)

// patience only bounds a failing test, so it is long enough for any machine.
var patience = time.Minute

// Eventually waits for a condition. If it gives up, the test fails and shows its world.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// EventuallyValue waits until get returns a value that is good, and returns it.
// If it gives up, it also shows the last value.
func EventuallyValue[T any](t testing.TB, what string, get func() T, good func(T) bool) T {
	t.Helper()
	var last T
	holds := func() bool {
		last = get()
		return good(last)
	}
	if !poll(holds) {
		t.Fatalf("gave up waiting until %s; the last value was:\n%+v", what, last)
	}
	return last
}

// poll reports whether a condition came to hold in time.
func poll(holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true
}
