//go:build !linux

package process

// ReleaseCode does something only on Linux.
func ReleaseCode() {}
