package ask

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"earshot/cmd/internal/cli"
)

// scratchName has the time by which the folder's run is over.
const scratchName = "earshot-ask-%d-"

// newScratch makes a folder for a run that takes so long at most. It also removes those that a killed
// earshot has left, since they can hold a prompt, a session or a copy of a CLI's settings.
func newScratch(longest time.Duration) (string, error) {
	for _, dir := range cli.FilesIn(os.TempDir(), "earshot-ask-*") {
		var end int64
		_, err := fmt.Sscanf(filepath.Base(dir), scratchName, &end)
		if err == nil && time.Now().Unix() > end {
			_ = os.RemoveAll(dir) // it may be another user's
		}
	}
	return os.MkdirTemp("", fmt.Sprintf(scratchName, time.Now().Add(longest).Unix()))
}
