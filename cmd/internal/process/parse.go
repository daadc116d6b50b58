//go:build unix

package process

import (
	"encoding/binary"
	"strings"
)

// This file reads what macOS says of a process. It is built for Linux too, where the tests run.

// A start is what a process was started with.
type start struct {
	args []string // without the program
	env  []string // as KEY=VALUE
}

// parseProcArgs reads the sysctl kern.procargs2: the number of arguments in 32 bits, the program's
// path, padding, the arguments and the environment. Each text ends with a NUL, and NULs are the padding.
func parseProcArgs(data []byte) start {
	const countSize = 4
	if len(data) < countSize {
		return start{}
	}
	count := binary.NativeEndian.Uint32(data)
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	texts := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if count == 0 || uint64(count) > uint64(len(texts)) {
		return start{}
	}
	args := texts[1:count]
	// Node.js writes a process's title over its arguments, and NULs over what is left of them.
	for len(args) > 0 && args[len(args)-1] == "" {
		args = args[:len(args)-1]
	}
	return start{args: args, env: texts[count:]}
}

// parseOpenFiles reads the output of `lsof -Ffn` into the files' names, by descriptor.
// A line's first letter says what it holds.
func parseOpenFiles(output string) map[string]string {
	files := map[string]string{}
	descriptor := ""
	for line := range strings.SplitSeq(output, "\n") {
		if number, found := strings.CutPrefix(line, "f"); found {
			descriptor = number
		}
		if name, found := strings.CutPrefix(line, "n"); found {
			files[descriptor] = name
		}
	}
	return files
}

func isTerminal(device string) bool {
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty")
}
