package mailbox

import (
	"fmt"
	"time"

	"earshot/logs"
)

// NoteDecision appends the person's answer to a dialog. The line is only a record, and nothing reads it.
func (s *Store) NoteDecision(name, decision, tool string) error {
	return s.AppendLines(name, logs.Encode(struct {
		Kind     string    `json:"kind"`
		Time     time.Time `json:"time"`
		Decision string    `json:"decision"`
		Tool     string    `json:"tool"`
	}{Kind: "decision", Time: s.now().UTC(), Decision: decision, Tool: fmt.Sprintf("%.100s", tool)}))
}
