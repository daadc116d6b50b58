package replica

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"earshot/logs"
	"earshot/mesh/internal/ident"
	"earshot/mesh/internal/mailbox"
)

// MaxQuarantine is the size at which the log of bad input takes no more.
const MaxQuarantine = 1 << 20

// A quarantined line keeps the start of something that was not let in.
type quarantined struct {
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Machine string    `json:"machine"`
	Reason  string    `json:"reason"`
	Content string    `json:"content"`
}

// SetAside keeps the first 4 KiB of bad input for inspection, until 1 MiB is kept.
func (l *Link) SetAside(machine string, content []byte, reason error) error {
	path := l.folder.Mail.Path(QuarantineLog)
	if file, err := os.Lstat(path); err == nil && file.Size() >= MaxQuarantine {
		return fmt.Errorf("%s is full, so this is not kept: delete the file to make room", path)
	}
	return l.folder.Mail.AppendLines(QuarantineLog, logs.Encode(quarantined{
		Kind:    kindQuarantined,
		Time:    l.folder.Now(),
		Machine: ident.Clip(machine, ident.MaxName),
		Reason:  ident.Clip(reason.Error(), 512),
		Content: string(content[:min(len(content), 4<<10)]),
	}))
}

func (f Folder) countQuarantined() (count int) {
	log, err := f.Mail.Open(QuarantineLog)
	if err != nil {
		f.Report.Note("counting the link's bad input", err)
		return 0
	}
	defer log.Close()
	for line := range log.Forward(0, log.Size(), nil) {
		var q quarantined
		if json.Unmarshal(line.Text, &q) == nil && q.Kind == kindQuarantined {
			count++
		}
		if count == mailbox.MaxCount {
			break
		}
	}
	return count
}
