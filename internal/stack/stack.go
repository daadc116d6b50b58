// Package stack spares a short-lived goroutine the cost of growing its stack bit by bit.
package stack

import "runtime"

// Grow gives a new goroutine the 32 kB that a tool call needs, while it has next to nothing to move.
// Otherwise Go doubles the stack several times on the way down, and each time moves every frame.
//
//go:noinline
func Grow() {
	var room [20 << 10]byte
	runtime.KeepAlive(&room)
}
