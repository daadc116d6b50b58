package logs_test

import (
	"bytes"
	"iter"
	"os"
	"slices"
	"testing"

	"earshot/logs"
)

type seenLine struct {
	text       string
	start, end int64
}

func seenLines(lines iter.Seq[logs.Line]) (seen []seenLine) {
	for line := range lines {
		seen = append(seen, seenLine{text: string(line.Text), start: line.Start, end: line.End})
	}
	return seen
}

// FuzzReader holds the reader, which works in blocks, against a split of the whole file.
func FuzzReader(f *testing.F) {
	f.Add([]byte("a\nb\nc"), uint16(0), uint8(0), uint16(5), "")
	f.Add([]byte("\ufeff{}\r\n\n\r\n~b\n~~a\n~"), uint16(2047), uint8(1), uint16(3000), "a")
	f.Add([]byte("~\n~\n~~~~\n\x00\xff\n"), uint16(65535), uint8(2), uint16(1), "\xff")
	folder := logs.NewFolder(f.TempDir())
	f.Fuzz(func(t *testing.T, content []byte, stretch uint16, skip uint8, span uint16, needle string) {
		// Stretching lets a short input put line ends on either side of a block's edge.
		content = bytes.Replace(content, []byte("~"), bytes.Repeat([]byte("~"), int(stretch)), 8)
		if err := os.WriteFile(folder.Path("log"), content, 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := folder.Open("log")
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()

		var all []seenLine
		var end, from int64
		for raw := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
			text := bytes.TrimRight(bytes.TrimPrefix(raw, []byte("\ufeff")), "\r\n")
			all = append(all, seenLine{text: string(text), start: end, end: end + int64(len(raw))})
			if len(all) <= int(skip) {
				from = end
			}
			end += int64(len(raw))
		}
		if log.End() != end {
			t.Errorf("the last complete line ends at %d, not %d", end, log.End())
		}
		for _, to := range []int64{from + int64(span), log.Size()} {
			var forward, backward []seenLine
			for _, line := range all {
				if line.start < from || !bytes.Contains(content[line.start:line.end], []byte(needle)) {
					continue
				}
				if line.start < to {
					forward = append(forward, line)
				}
				if line.end <= to {
					backward = append(backward, line)
				}
			}
			slices.Reverse(backward)
			if got := seenLines(log.Forward(from, to, logs.Containing(needle))); !slices.Equal(got, forward) {
				t.Errorf("forward from %d to %d: got %.20v, want %.20v", from, to, got, forward)
			}
			if got := seenLines(log.Backward(from, to, logs.Containing(needle))); !slices.Equal(got, backward) {
				t.Errorf("backward from %d to %d: got %.20v, want %.20v", to, from, got, backward)
			}
		}
		if log.Err() != nil {
			t.Error(log.Err())
		}
	})
}
